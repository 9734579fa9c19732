{#- No holdout: a new row sees all training rows or, under `time`, those whose labels are known at one time. -#}

{% macro whole_holdout(p) %}
  {% set about = 'from all training rows' %}
  {% if p.as_of or p.step %}
    {% set about = 'from the labels known as of ' ~ (p.as_of.text if p.as_of else 'the end of the latest step') %}
  {% endif %}
  {{ return({'slots': [], 'gaps': true, 'about': about, 'notes': []}) }}
{% endmacro %}


{% macro whole_slots(p, row) %}
  {{ return([]) }}
{% endmacro %}


{#- The rows to add up: {step, where, factor}. Sums that are not kept by step were cut off when they were stored. -#}
{% macro known_rows(p, lookup) %}
  {% set rows, trains = sqlte.origin_step(p, lookup.origin), sqlte.trains(p) %}
  {% if p.holdout != 'time' or p.stored and not p.step %}
    {{ return({'step': rows, 'where': trains, 'factor': none}) }}
  {% elif not p.as_of and not lookup.window and not lookup.half_life %}
    {{ return({'step': rows, 'where': trains ~ ' AND ' ~ sqlte.is_known(p, 'r.sqlte_known', none, none), 'factor': none}) }}
  {% endif %}
  {% set cutoff = sqlte.as_of_step(p, lookup.origin) %}
  {% set sql -%}
  SELECT
    *
    {%- if lookup.half_life %},
    CASE
      WHEN r.sqlte_known + {{ sqlte.duration(p, sqlte.memory(lookup.half_life)) }} > a.sqlte_as_of
      THEN {{ sqlte.doubling(p, 'r.sqlte_known - a.sqlte_as_of', lookup.half_life) }}
      ELSE 0
    END AS sqlte_decay
    {%- endif %}
  FROM {{ rows }} AS r
  CROSS JOIN {{ cutoff }} AS a
  WHERE {{ sqlte.is_known(p, 'r.sqlte_known', 'a.sqlte_as_of', lookup.window) }}
  {%- endset %}
  {% set comment = 'the labels known by then' ~ (', with the weight that each has left' if lookup.half_life else '') %}
  {% set step = sqlte.step(p, lookup.stem ~ '_known', comment, sql, [rows, cutoff]) %}
  {{ return({'step': step, 'where': trains, 'factor': 'r.sqlte_decay' if lookup.half_life else none}) }}
{% endmacro %}


{% macro whole_visible(p, lookup) %}
  {% set known, columns = sqlte.known_rows(p, lookup), sqlte.carried('r', lookup['keys']) %}
  {% for name in lookup.sums %}
    {% do columns.append({'name': 'visible_' ~ name, 'sql': sqlte.total(p, name, known.factor)}) %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns) }}
  FROM {{ known.step }} AS r
  WHERE {{ known.where }}
  {%- if lookup.columns %}
  GROUP BY {{ sqlte.qualified('r', lookup['keys']) }}
  {%- endif %}
  {%- endset %}
  {% set visible = sqlte.step(p, lookup.stem ~ '_visible', 'the sums of ' ~ sqlte.categories_of(lookup), sql, [known.step]) %}
  {{ return(sqlte.whole_terms_step(p, lookup, visible)) }}
{% endmacro %}


{% macro whole_terms_step(p, lookup, visible) %}
  {% if not lookup.terms %}
    {{ return(visible) }}
  {% endif %}
  {% set seen = sqlte.prefixed('c.visible_', lookup.sums) %}
  {% set sql -%}
  SELECT
    *
    {%- for term in lookup.terms %},
    SUM({{ sqlte.fill(term.sql, seen) }}) OVER () AS {{ term.name }}
    {%- endfor %}
  FROM {{ visible }} AS c
  {%- endset %}
  {{ return(sqlte.step(p, lookup.stem ~ '_across', 'sums across all categories', sql, [visible])) }}
{% endmacro %}
