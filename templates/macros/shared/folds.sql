{#- Fold assignment. docs/holdouts.md defines both hashes; stored results depend on them. -#}

{#- A product of three linear hashes. Only + * and %, and no intermediate reaches 2^63.
    A row number is small and positive already. -#}
{% macro integer_hash(d, key, seed, is_row_number) %}
  {% set factors = [] %}
  {% for prime, multiplier, spice in [
    (2147483647, 1327217885, 1664525), (2147483629, 1518500250, 22695477), (2147483587, 1859775393, 1103515245)
  ] %}
    {% set residue = key if is_row_number else sqlte.fill(d.mod, [d.whole.format(key), prime | string]) ~ ' + ' ~ prime %}
    {% set linear = '((' ~ residue ~ ') * ' ~ multiplier ~ ' + ' ~ (seed % prime * spice + 1013904223) % prime ~ ')' %}
    {% do factors.append('(' ~ sqlte.fill(d.mod, [linear, prime | string]) ~ ')') %}
  {% endfor %}
  {% set pair = sqlte.fill(d.mod, ['(\n        ' ~ factors[0] ~ '\n        * ' ~ factors[1] ~ ')', '2147483579']) %}
  {{ return(sqlte.fill(d.mod, ['(' ~ pair ~ '\n        * ' ~ factors[2] ~ ')', '2147483647'])) }}
{% endmacro %}


{% macro key_hash(d, key, key_type, seed) %}
  {% if key_type != 'text' %}
    {{ return(sqlte.integer_hash(d, key, seed, key_type == 'row_number')) }}
  {% elif not d.sha256 %}
    {% do sqlte.refuse(d.name ~ ' has no SHA-256 to hash a text key with; set key_type: integer, or give a fold column') %}
  {% endif %}
  {{ return(sqlte.fill(d.sha256, [key, seed | string])) }}
{% endmacro %}


{#- Never NULL, so that it joins on `=`. A NULL in a fold column becomes -2, and the column's own negative values make
    room for that and for -1. -#}
{% macro fold_number(p, row) %}
  {% if row.fold %}
    {{ return('COALESCE(' ~ p.d.integer.format(row.fold) ~ ' - CASE WHEN ' ~ row.fold ~ ' < 0 THEN 2 ELSE 0 END, -2)') }}
  {% endif %}
  {{ return('COALESCE(' ~ sqlte.fill(p.d.mod, [sqlte.key_hash(p.d, row.key, p.key_type, p.seed), p.folds | string]) ~ ', 0)') }}
{% endmacro %}
