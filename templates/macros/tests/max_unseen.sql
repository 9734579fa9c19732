{#- For no feature does more than `share` of the model's rows have a category with no training row, in `sums` or in
    `train`. Takes the settings; returns a row for each feature that fails. -#}
{% test max_unseen(model, share=none, sums=none, train=none, settings={}) %}
  {% if not execute %}
    {{ return('') }}
  {% endif %}
  {% if (train is none) == (sums is none) %}
    {% do sqlte.refuse('max_unseen takes its categories from train or from sums, one of the two') %}
  {% endif %}
  {% set p = sqlte.sums_plan('check', model if train is none else train, dict(settings, **kwargs)) %}
  {% do p.update({'scored': sqlte.relation_sql(p.d, model)}) %}
  {% do sqlte.read_share(share, 'share') %}
  {% set checks = sqlte.trained_unseen_checks(p, share) if sums is none else [] %}
  {% for table in ([] if sums is none else sqlte.tables_in(p, sums)) %}
    {% do checks.extend(sqlte.assumed_checks(p, [table])) %}
    {% for group in table.groups %}
      {% do checks.append(sqlte.stored_unseen_check(p, table, group, share)) %}
    {% endfor %}
  {% endfor %}
  {%- for check in checks %}
{{ 'UNION ALL\n' if not loop.first else '' }}SELECT {{ sqlte.string_literal(p.d, check.problem) }} AS problem, g.found AS unseen
FROM (
  {{ check.found }}
) AS g
  {%- endfor %}
{% endtest %}
