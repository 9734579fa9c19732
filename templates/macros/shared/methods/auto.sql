{#- `smoothing: auto` for the mean: the variance within categories over the variance between them. -#}

{% macro auto_needs(p, x) %}
  {% set centred = sqlte.centred_sums(p, x) %}
  {% set terms = [
    sqlte.categories_term(),
    {'name': 'across_n', 'sql': '{n}'},
    {'name': 'across_squared_n', 'sql': 'POWER(' ~ p.d.double.format('{n}') ~ ', 2)'},
    {'name': 'across_' ~ centred.lift, 'sql': '{' ~ centred.lift ~ '}'},
    {'name': 'across_' ~ centred.squares, 'sql': '{' ~ centred.squares ~ '}'},
    {'name': 'across_explained' ~ x, 'sql': sqlte.explained('{n}', '{' ~ centred.lift ~ '}')},
    {'name': 'across_magnitude' ~ x, 'sql': '{' ~ centred.squares ~ '}', 'rough': true},
  ] %}
  {% set within -%}
CASE
  WHEN c.across_{{ centred.squares }} > c.across_explained{{ x }}
  THEN (c.across_{{ centred.squares }} - c.across_explained{{ x }}) / NULLIF(c.across_n - c.across_categories, 0)
  ELSE 0
END
  {%- endset %}
  {% set between -%}
(
  c.across_explained{{ x }} - {{ sqlte.explained('c.across_n', 'c.across_' ~ centred.lift) }}
  - (c.across_categories - 1) * c.within_variance{{ x }}
  - 1e-13 * c.across_magnitude{{ x }}
) / NULLIF(c.across_n - c.across_squared_n / NULLIF(c.across_n, 0), 0)
  {%- endset %}
  {% set smoothing -%}
CASE
  WHEN c.across_categories >= 2 AND c.across_n > c.across_categories + 1e-9 AND c.between_variance{{ x }} > 0
  THEN c.within_variance{{ x }} / c.between_variance{{ x }}
END
  {%- endset %}
  {% set estimates = [
    {'name': 'within', 'comment': 'the variance within categories', 'columns': [{'name': 'within_variance' ~ x, 'sql': within}]},
    {
      'name': 'between',
      'comment': 'the variance between categories, less what rounding error could account for',
      'columns': [{'name': 'between_variance' ~ x, 'sql': between}],
    },
    {
      'name': 'smoothing',
      'comment': 'the automatic m; NULL where the categories do not differ, so that all get the prior',
      'columns': [{'name': 'auto_smoothing' ~ x, 'sql': smoothing}],
    },
  ] %}
  {{ return({'terms': terms, 'estimates': estimates}) }}
{% endmacro %}
