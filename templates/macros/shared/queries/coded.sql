{#- The steps of `tune` for a caller that runs them in parts, and supplies the categories itself (run/coded.py).

    rows     the name of the step that all others read, without its categories
    shared   {name, sql}: the steps that several parts read, to be kept as tables
    parts    {levels, sql}: one query for each feature, and the feature's levels -#}

{% macro coded_query(p) %}
  {% do p.update({'coded': true}) %}
  {% set parts = sqlte.tune_parts(p) %}
  {% set origin = p.features[0].overall.origin %}
  {% set shared = [origin.step] + p.features | map(attribute='overall') | map(attribute='step') | unique | list %}
  {% if p.numeric %}
    {% do shared.insert(0, origin.stem ~ '_centre') %}
  {% endif %}
  {% set tables = [] %}
  {% for name in shared %}
    {% set steps = sqlte.steps_for(p, [name], tables | map(attribute='name') | list) %}
    {% do tables.append({'name': name, 'sql': sqlte.standalone(steps[:-1], steps[-1].sql)}) %}
  {% endfor %}
  {% set queries = [] %}
  {% for part in parts %}
    {% set sql = sqlte.standalone(sqlte.steps_for(p, [part.step], shared), part.select) %}
    {% do queries.append({'levels': part.feature.levels, 'sql': sql}) %}
  {% endfor %}
  {{ return({'rows': origin.step, 'shared': tables, 'parts': queries}) }}
{% endmacro %}
