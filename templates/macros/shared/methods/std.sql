{#- `std`: the category's standard deviation, with its variance shrunk by m rows towards that of all visible targets. -#}

{% macro std_about() %}
  {{ return('The standard deviation has its variance shrunk towards that of all visible rows, as if by smoothing more rows.') }}
{% endmacro %}


{% macro std_needs(p, f, x) %}
  {% set centred = sqlte.centred_sums(p, x) %}
  {% set variance = sqlte.about_the_mean('{n}', '{' ~ centred.lift ~ '}', '{' ~ centred.squares ~ '}') ~ ' / NULLIF({n}, 0)' %}
  {{ return({
    'sums': ['n', centred.lift, centred.squares],
    'totals': [{'name': 'prior_variance' ~ x, 'sql': variance}],
    'exact': true,
  }) }}
{% endmacro %}


{#- A group's sum of squares about its own mean. A root would magnify rounding error, so that counts as 0. -#}
{% macro about_the_mean(n, lift, squares) %}
  {% set explained = sqlte.explained(n, lift) %}
  {{ return(sqlte.either([squares ~ ' * (1 - 1e-14)\n    > ' ~ explained], squares ~ '\n  - ' ~ explained, '0')) }}
{% endmacro %}


{% macro std_value(p, f, x, v) %}
  {% set centred, own, m = sqlte.centred_sums(p, x), v.levels[-1], sqlte.number(p.d, f.smoothing) %}
  {% set squares = sqlte.about_the_mean(own ~ 'n', own ~ centred.lift, own ~ centred.squares) %}
  {% set variance = '(' ~ squares ~ ' + ' ~ m ~ ' * ' ~ v.totals ~ 'prior_variance' ~ x ~ ') / (' ~ own ~ 'n + ' ~ m ~ ')' %}
  {{ return(sqlte.either([] if v.seen else [own ~ 'n > 0'], 'SQRT(' ~ variance ~ ')', sqlte.std_unseen(p, f, x, v))) }}
{% endmacro %}


{% macro std_unseen(p, f, x, v) %}
  {{ return('SQRT(' ~ v.totals ~ 'prior_variance' ~ x ~ ')') }}
{% endmacro %}
