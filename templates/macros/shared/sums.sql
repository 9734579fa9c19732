{#- The sums that every method is a formula over. Each merges by addition. `r` is a training row or, over stored sums,
    one of their rows.

    n          the rows' total weight, times their trials
    sum        the weighted sum of the target; with classes sum_1, sum_2 and so on
    lift       the same about a centre, and `squares` the sum of squares about it. For 0s and 1s both are `sum`
    invalid    how many targets are not a 0 or a 1 (with `trials`: not between 0 and their trials)
    members    how many rows train, and `labelled` how many have a label -#}

{#- What one row adds. It may be NULL where the row does not train. -#}
{% macro amount(p, name) %}
  {% set weight = 'r.sqlte_weight' if p.weight and not p.stored else none %}
  {% if name in ['lift', 'squares', 'labelled'] %}
    {{ return('r.sqlte_' ~ name) }}
  {% elif p.stored %}
    {{ return('r.sqlte_' ~ name.replace('sum', 's')) }}
  {% elif name == 'n' %}
    {% set size = sqlte.product([weight, 'r.sqlte_trials' if p.trials else none]) %}
    {{ return('CASE WHEN r.sqlte_y IS NOT NULL THEN ' ~ (size or 1) ~ ' ELSE 0 END') }}
  {% elif name == 'members' %}
    {{ return('CASE WHEN r.sqlte_y IS NOT NULL THEN 1 ELSE 0 END') }}
  {% elif name == 'invalid' %}
    {% set wrong = 'r.sqlte_y < 0 OR r.sqlte_y > r.sqlte_trials' if p.trials else 'r.sqlte_y <> 0 AND r.sqlte_y <> 1' %}
    {{ return('CASE WHEN ' ~ wrong ~ ' THEN 1 ELSE 0 END') }}
  {% elif name == 'sum' %}
    {{ return(sqlte.product([weight, 'r.sqlte_y'])) }}
  {% endif %}
  {{ return('CASE WHEN r.sqlte_y = ' ~ name[4:] ~ ' THEN ' ~ (weight or p.d.double.format(1)) ~ ' ELSE 0 END') }}
{% endmacro %}


{#- The same as columns of doubles that are never NULL, for a caller that adds them up itself. -#}
{% macro amounts(p, names) %}
  {% set columns = [] %}
  {% for name in names %}
    {% do columns.append({'name': name, 'sql': p.d.double.format('COALESCE(' ~ sqlte.amount(p, name) ~ ', 0)')}) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{#- The aggregate, with each row multiplied by `factor`. -#}
{% macro total(p, name, factor=none) %}
  {% if not factor and not p.stored and (name == 'members' or name == 'n' and not p.weight and not p.trials) %}
    {{ return(p.d.count ~ '(r.sqlte_y)') }}
  {% endif %}
  {{ return('SUM(' ~ sqlte.product([factor, sqlte.amount(p, name)]) ~ ')') }}
{% endmacro %}


{#- The aggregates as columns of doubles, which are 0 for a group with no training row. -#}
{% macro totals(p, names, prefix, factor=none) %}
  {% set columns = [] %}
  {% for name in names %}
    {% set total = sqlte.total(p, name, factor) %}
    {% if total.startswith('SUM') %}
      {% set total = 'COALESCE(' ~ total ~ ', 0)' %}
    {% endif %}
    {% set counted = name in ['n', 'invalid', 'members', 'labelled'] %}
    {% do columns.append({'name': prefix ~ name, 'sql': p.d.double.format(total) if counted else total}) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{#- The names of a class's centred sums. -#}
{% macro centred_sums(p, x) %}
  {{ return({'lift': 'lift', 'squares': 'squares'} if p.numeric else {'lift': 'sum' ~ x, 'squares': 'sum' ~ x}) }}
{% endmacro %}


{#- The part of a group's sum of squares that its mean accounts for. -#}
{% macro explained(n, lift) -%}
  COALESCE(POWER({{ lift }}, 2) / NULLIF({{ n }}, 0), 0)
{%- endmacro %}


{#- Squares are taken about a centre, or a large offset would swamp them. Its value cancels out of every formula. The
    label nearest to 0 serves, and unlike the mean it is not moved by one enormous label. -#}
{% macro centre_step(p, stem, rows) %}
  {% set y = 'r.sqlte_s / NULLIF(r.sqlte_n, 0)' if p.stored else 'r.sqlte_y' %}
  {% set sql -%}
  SELECT
    {%- if p.command == 'tune' %}
    {{ sqlte.total(p, 'invalid') }} AS not_binary,
    {%- endif %}
    CASE
      WHEN MIN({{ y }}) > 0 THEN MIN({{ y }})
      WHEN MAX({{ y }}) < 0 THEN MAX({{ y }})
      ELSE 0
    END AS centre
  FROM {{ rows }} AS r
  {%- endset %}
  {{ return(sqlte.step(p, stem ~ '_centre', 'a value near the targets, to take squares about; it cancels out', sql, [rows])) }}
{% endmacro %}


{% macro centred_step(p, stem, rows) %}
  {% set centre = sqlte.centre_step(p, stem, rows) %}
  {% if p.stored %}
    {% set lift = 'r.sqlte_s - z.centre * r.sqlte_n' %}
    {% set squares = 'r.sqlte_within + ' ~ sqlte.explained('r.sqlte_n', lift) %}
  {% else %}
    {% set weight = 'r.sqlte_weight' if p.weight else none %}
    {% set lift = sqlte.product([weight, '(r.sqlte_y - z.centre)']) %}
    {% set squares = lift ~ ' * (r.sqlte_y - z.centre)' %}
  {% endif %}
  {% set sql -%}
  SELECT
    *,
    {{ lift }} AS sqlte_lift,
    {{ squares }} AS sqlte_squares
  FROM {{ rows }} AS r
  CROSS JOIN {{ centre }} AS z
  {%- endset %}
  {{ return(sqlte.step(p, stem ~ '_centred', 'the rows, with their distance from the centre and its square', sql, [rows, centre])) }}
{% endmacro %}
