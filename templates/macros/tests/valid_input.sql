{#- What a run in Python refuses: no training rows, a label that no row has, bad weights, trials or folds, a WoE
    target that is not 0 or 1, too little weight for `auto`. Takes the model's settings; returns the findings. -#}
{% test valid_input(model, settings={}) %}
  {#- While dbt parses a test, it has only the macros that are called by a literal name. -#}
  {%- if not execute %}{{ return('') }}{% endif -%}
  {%- set p = sqlte.plan('check', model, dict(settings, **kwargs)) -%}
  {%- set findings = sqlte.findings_query(dict(p)) -%}
  {%- set wrong = ['f.training_rows = 0'] -%}
  {%- for _ in p.labels -%}
    {%- do wrong.append('f.label_rows_' ~ loop.index ~ ' = 0') -%}
  {%- endfor -%}
  {%- for name, applies in [
    ('bad_weight', p.weight), ('bad_trials', p.trials), ('bad_successes', p.trials), ('not_binary', sqlte.wants_binary(p) and not p.trials)
  ] if applies -%}
    {%- do wrong.append('f.' ~ name ~ ' IS NOT NULL') -%}
  {%- endfor -%}
  {%- if p.fold or p.key -%}
    {%- do wrong.append('f.folds NOT BETWEEN 2 AND ' ~ sqlte.constants().limits.FOLDS) -%}
  {%- endif -%}
  {%- set automatic = p.features | selectattr('smoothing', 'eq', 'auto') | list -%}
  {%- do p.update({'features': automatic or p.features}) -%}
  {%- do sqlte.prepare(p, 'check') -%}
  {%- if automatic and p.weight -%}
    {%- do wrong.append('(SELECT MAX(k.categories - k.total_n) FROM (' ~ sqlte.categories_select(p) ~ ') AS k) > 0') -%}
  {%- endif -%}
  {{ sqlte.whole_statement(p, 'SELECT f.*\nFROM (\n' ~ findings ~ '\n) AS f\nWHERE ' ~ wrong | join('\n  OR ')) }}
{% endtest %}
