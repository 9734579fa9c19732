{#- Small pieces of SQL text. No filter may rewrite SQL that holds users' text; formulas hold none. -#}

{#- A name for steps and helper columns that needs no quotes. -#}
{% macro slug(name, position) %}
  {{ return(name | lower if modules.re.fullmatch('[A-Za-z_][A-Za-z0-9_]{0,31}', name) and '\n' not in name else position | string) }}
{% endmacro %}


{#- A new start for the names of steps. Each step adds one word to it, so no two names collide. -#}
{% macro stem(p, words) %}
  {% set wanted = p.prefix ~ '_' ~ sqlte.slug(words | join('_') | replace('.', '_'), p.taken | length) %}
  {% set stem = p.prefix ~ '_' ~ p.taken | length if wanted in p.taken else wanted %}
  {% do p.taken.update({stem: true}) %}
  {{ return(stem) }}
{% endmacro %}


{#- Text for a comment: one line, with nothing in it that an engine, a driver or a template would act on. -#}
{% macro remark(text) %}
  {% set plain = modules.re.sub('[^\\w ,.:=()+<>/-]|:(?! )', '_', text.replace(';', ',')) %}
  {{ return(plain if plain | length <= 150 else plain[:147] ~ '...') }}
{% endmacro %}


{#- A number or a boolean as Python writes it. Fusion starts to use exponents later, and does not pad them. -#}
{% macro as_written(value) %}
  {% set text = '' ~ value | tojson %}
  {% set small = modules.re.match('(-?)0\\.0000([1-9])([0-9]*)$', text) %}
  {% if small %}
    {{ return(small.group(1) ~ (small.group(2) ~ '.' ~ small.group(3)).rstrip('.') ~ 'e-05') }}
  {% endif %}
  {{ return(modules.re.sub('e-([0-9])$', 'e-0\\1', text)) }}
{% endmacro %}


{% macro number_text(value) %}
  {% if value == value | int and value | int | abs < 9223372036854775807 %}
    {{ return(value | int | string) }}
  {% endif %}
  {{ return(sqlte.as_written(value).replace('e-0', 'e-')) }}
{% endmacro %}


{#- A number. The exponent makes every engine read a fraction as a double, to the last bit. -#}
{% macro number(d, value) %}
  {% set text = sqlte.number_text(value) %}
  {% if '.' not in text and 'e' not in text and text | length <= 20 %}
    {{ return(text) }}
  {% endif %}
  {{ return(d.double.format(text if 'e' in text else text ~ 'e0')) }}
{% endmacro %}


{% macro double(d, value) %}
  {% set text = 'NULL' if value is none else sqlte.number(d, value) %}
  {{ return(text if text.endswith(')') else d.double.format(text)) }}
{% endmacro %}


{#- A duration or a time: as microseconds with what was written beside it, or as a number too wide to overflow. -#}
{% macro duration(p, given) %}
  {% set text = sqlte.number(p.d, given.amount) %}
  {% if p.temporal %}
    {{ return(text ~ ' /* ' ~ given.text ~ ' */') }}
  {% endif %}
  {{ return(text if text.endswith(')') else p.d.integer.format(text)) }}
{% endmacro %}


{#- A select list of {name, sql}, one to a line. -#}
{% macro columns(columns, margin='    ') %}
  {% set lines = [] %}
  {% for column in columns %}
    {% do lines.append(column.sql if column.get('as_it_is') else column.sql ~ ' AS ' ~ column.name) %}
  {% endfor %}
  {{ return(lines | join(',\n' ~ margin)) }}
{% endmacro %}


{#- Columns that a step passes on as they are. One that both sides of a join have needs an alias on ClickHouse. -#}
{% macro carried(alias, names, prefix='') %}
  {% set columns = [] %}
  {% for name in names %}
    {% do columns.append({'name': prefix ~ name, 'sql': alias ~ '.' ~ prefix ~ name, 'as_it_is': true}) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{% macro prefixed(prefix, names) %}
  {% set found = {} %}
  {% for name in names %}
    {% do found.update({name: prefix ~ name}) %}
  {% endfor %}
  {{ return(found) }}
{% endmacro %}


{#- Declared columns, with the SQL of `sums` in their fields. -#}
{% macro filled(columns, sums) %}
  {% set found = [] %}
  {% for column in columns %}
    {% do found.append({'name': column.name, 'sql': sqlte.fill(column.sql, sums) | indent(4)}) %}
  {% endfor %}
  {{ return(found) }}
{% endmacro %}


{% macro qualified(alias, names) %}
  {% set lines = [] %}
  {% for few in names | batch(3) %}
    {% do lines.append(alias ~ '.' ~ few | join(', ' ~ alias ~ '.')) %}
  {% endfor %}
  {{ return(lines | join(',\n      ')) }}
{% endmacro %}


{% macro product(factors) %}
  {{ return(factors | select | join(' * ')) }}
{% endmacro %}


{#- The join condition between two steps: equal keys, NULL included, and equal slots. -#}
{% macro same_cell(p, left, right, keys, slots) %}
  {% set conditions = [] %}
  {% for key in keys %}
    {% do conditions.append(p.d.same.format(left ~ '.' ~ key, right ~ '.' ~ key)) %}
  {% endfor %}
  {% for slot in slots %}
    {% do conditions.append(left ~ '.' ~ slot ~ ' = ' ~ right ~ '.' ~ slot) %}
  {% endfor %}
  {{ return(conditions | join('\n    AND ')) }}
{% endmacro %}


{#- The sum of `amount` over the rows of `c` that come before, among those with the same keys. -#}
{% macro sum_before(amount, keys, order) -%}
  COALESCE(SUM({{ amount }}) OVER (
      {%- if keys %}
      PARTITION BY {{ sqlte.qualified('c', keys) }}
      {%- endif %}
      ORDER BY {{ order }} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0)
{%- endmacro %}


{#- A SELECT of constant rows, each a list of SQL literals. -#}
{% macro literal_rows(d, names, rows) %}
  {% set lines = [] %}
  {% for row in rows %}
    {% set cells = [] %}
    {% set named = loop.first and (d.rows == 'union' or d.row_struct) %}
    {% for value in row %}
      {% do cells.append(value ~ ' AS ' ~ names[loop.index0] if named else value) %}
    {% endfor %}
    {% if d.rows == 'union' %}
      {% do lines.append('SELECT ' ~ cells | join(', ')) %}
    {% else %}
      {% do lines.append(('STRUCT(' if named else '(') ~ cells | join(', ') ~ ')') %}
    {% endif %}
  {% endfor %}
  {% if d.rows == 'union' %}
    {{ return(lines | join('\n  UNION ALL ')) }}
  {% endif %}
  {% set fields = [] %}
  {% for name in names %}
    {% do fields.append(sqlte.fill(d.row_field, {'name': name, 'position': loop.index | string}) ~ ' AS ' ~ name) %}
  {% endfor %}
  {% set table = sqlte.fill(d.rows, {'rows': '\n    ' ~ lines | join(',\n    ') ~ '\n  ', 'names': names | join(', ')}) %}
  {{ return('SELECT ' ~ fields | join(', ') ~ '\n  FROM ' ~ table) }}
{% endmacro %}


{#- A value of one of the dialect's types: text, integer, double, boolean, date or timestamp. -#}
{% macro typed_literal(d, value, type) %}
  {% if value is none %}
    {{ return(d[type].format('NULL')) }}
  {% elif type == 'boolean' %}
    {{ return(d.booleans[1 if value else 0]) }}
  {% elif type == 'text' %}
    {{ return(sqlte.string_literal(d, value)) }}
  {% endif %}
  {% set text = sqlte.string_literal(d, value) if value is string else sqlte.number(d, value) %}
  {{ return(text if text.endswith(')') else d[type].format(text)) }}
{% endmacro %}


{#- A formula where all the conditions hold, and another where they do not. -#}
{% macro either(conditions, formula, otherwise) %}
  {% if not conditions %}
    {{ return(formula) }}
  {% endif %}
  {{ return('CASE\n  WHEN ' ~ conditions | join(' AND ') ~ '\n  THEN ' ~ formula | indent(2) ~ '\n  ELSE ' ~ otherwise | indent(2) ~ '\nEND') }}
{% endmacro %}


{#- The term that counts the visible categories. -#}
{% macro categories_term() %}
  {{ return({'name': 'across_categories', 'sql': 'CASE WHEN {n} > 0 THEN 1 ELSE 0 END'}) }}
{% endmacro %}
