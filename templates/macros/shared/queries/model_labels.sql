{#- How a model's query finds the label of a row's category, whatever the column's type. It follows `column.spellings`:

    gap                       the label of NULL
    words                     labels, each with other texts that find it
    numbers, typed_numbers    numbers with their labels; the second only in a column that is not text
    doubtful, typed_doubtful  numbers that fit several categories, as a label of none does
    has_numbers, has_ids      whether a category is a number; one too large for a double
    only_words                whether all categories are words, and no value can fit several
    takes                     the values that can be matched: any, words, numbers, dates, text, or text or dates -#}

{#- The SQL of a row's label. What it needs to be joined is added to `joins`. -#}
{% macro row_label(p, column, joins) %}
  {% if column.bins %}
    {{ return("COALESCE(" ~ sqlte.category(p, column, column.scored) ~ ", 'NULL')") }}
  {% endif %}
  {% set name, key = column.alias ~ '_labels', (p.d.own_key or p.d.key).format(column.scored) %}
  {% if name not in p.named %}
    {% do sqlte.labels_step(p, column, name, sqlte.texts_step(p, column, key)) %}
  {% endif %}
  {% do joins.update({name: sqlte.left_join(p, name, [sqlte.fill(p.d.same, [name ~ '.sqlte_key', key])])}) %}
  {{ return(name ~ '.sqlte_label') }}
{% endmacro %}


{% macro texts_step(p, column, key) %}
  {% set sql -%}
  SELECT DISTINCT
    {{ key }} AS sqlte_key,
    {{ p.d.spelling.format(column.scored) }} AS sqlte_text,
    {{ p.d.kind.format(column.scored) }} AS sqlte_kind
  FROM {{ p.scored }} AS t
  {%- endset %}
  {% set texts = sqlte.step(p, column.alias ~ '_texts', 'each different ' ~ column.name ~ ', as text', sql, ['']) %}
  {% if not column.spellings.has_numbers %}
    {{ return(texts) }}
  {% endif %}
  {% set sql -%}
  SELECT
    *,
    {{ p.d.spelled_number.format('c.sqlte_text') }} AS sqlte_number
  FROM {{ texts }} AS c
  {%- endset %}
  {{ return(sqlte.step(p, column.alias ~ '_numbers', 'the number that it spells, if any', sql, [texts])) }}
{% endmacro %}


{% macro labels_step(p, column, name, texts) %}
  {% set joins = {} %}
  {% set sql -%}
  SELECT
    c.sqlte_key AS sqlte_key,
    {{ sqlte.category_label(p, column, joins) }} AS sqlte_label
  FROM {{ texts }} AS c
    {{- joins.values() | join | indent(2) }}
  {%- endset %}
  {{ return(sqlte.step(p, name, 'its category, however it is spelled', sql, [texts] + joins | list)) }}
{% endmacro %}


{% macro category_label(p, column, joins) -%}
  {%- set d, s = p.d, column.spellings %}
  {%- set several = sqlte.no_label(p, column, 'a value fits several categories of the model') %}
  {%- set misfit = sqlte.misfit(s.takes) -%}
  CASE
      WHEN c.sqlte_text IS NULL THEN {{ several if s.gap is none else sqlte.string_literal(d, s.gap) }}
  {%- if s.typed_doubtful %}
      WHEN c.sqlte_kind <> 'text' AND c.sqlte_number IN ({{ sqlte.parsed(d, s.typed_doubtful) | join(', ') }}) THEN {{ several }}
  {%- endif %}
  {%- for label, words in s.words %}
      WHEN c.sqlte_text IN ({% for word in words %}{{ sqlte.string_literal(d, word) }}{{ ', ' if not loop.last else '' }}{% endfor %})
      THEN {{ several if label is none else sqlte.string_literal(d, label) }}
  {%- endfor %}
  {%- if s.doubtful %}
      WHEN c.sqlte_number IN ({{ sqlte.parsed(d, s.doubtful) | join(', ') }}) THEN {{ several }}
  {%- endif %}
  {%- if misfit %}
      WHEN {{ misfit }}
      THEN {{ sqlte.no_label(p, column, 'a value cannot be matched with the categories of the model') }}
  {%- endif %}
  {%- if s.has_ids %}
      WHEN ABS(c.sqlte_number) >= 9007199254740992
        AND (c.sqlte_text LIKE '%.%' OR c.sqlte_text LIKE '%e%' OR c.sqlte_text LIKE '%E%')
      THEN {{ sqlte.no_label(p, column, 'a float is too large to be an id') }}
  {%- endif %}
  {%- if s.typed_numbers %}
    {{- sqlte.numbered_labels(p, s.typed_numbers, "c.sqlte_kind <> 'text' AND ", column.alias ~ '_codes', joins) }}
  {%- endif %}
  {%- if s.numbers %}
    {{- sqlte.numbered_labels(p, s.numbers, '', column.alias ~ '_aliases', joins) }}
  {%- endif %}
  {%- if s.has_numbers %}
      WHEN c.sqlte_number = FLOOR(c.sqlte_number) AND ABS(c.sqlte_number) < 9007199254740992
      THEN {{ d.text.format(d.integer.format('c.sqlte_number')) }}
  {%- endif %}
      ELSE c.sqlte_text
    END
{%- endmacro %}


{#- The condition for a value that no category could equal. -#}
{% macro misfit(takes) %}
  {% set no_date = "c.sqlte_text NOT LIKE '____-__-__'" %}
  {{ return({
    'any': none,
    'words': "c.sqlte_kind = 'number'",
    'numbers': 'c.sqlte_number IS NULL',
    'dates': no_date,
    'text': "c.sqlte_kind <> 'text'",
    'text or dates': "c.sqlte_kind <> 'text' AND " ~ no_date,
  }[takes]) }}
{% endmacro %}


{% macro no_label(p, column, problem) %}
  {{ return(p.d.text.format(sqlte.failure(p, column, 'c.sqlte_text', problem))) }}
{% endmacro %}


{% macro failure(p, column, sql, problem) %}
  {% set message = 'sqlte: ' ~ sqlte.remark(column.name) ~ ': ' ~ problem %}
  {{ return(sqlte.fill(p.d.fail, [sqlte.string_literal(p.d, message), sql])) }}
{% endmacro %}


{#- Numbers that the engine reads from text, as it reads the values, so that both round alike. -#}
{% macro parsed(d, texts) %}
  {% set numbers = [] %}
  {% for text in texts %}
    {% do numbers.append(d.double.format("'" ~ text ~ "'") if '.' in text or 'e' in text else text) %}
  {% endfor %}
  {{ return(numbers) }}
{% endmacro %}


{#- The branches of a CASE that give numbers their labels. -#}
{% macro numbered_labels(p, aliases, condition, name, joins) -%}
  {%- set rows, numbers = [], sqlte.parsed(p.d, aliases | map('first')) %}
  {%- for _, label in aliases %}
    {%- do rows.append([numbers[loop.index0], sqlte.string_literal(p.d, label)]) %}
  {%- endfor %}
  {%- if sqlte.is_long(rows) %}
    {%- set sql = sqlte.literal_rows(p.d, ['sqlte_number', 'sqlte_label'], rows) %}
    {%- do sqlte.step(p, name, 'numbers, and how their categories are written', sql, []) %}
    {%- do joins.update({name: sqlte.left_join(p, name, [p.d.double.format(name ~ '.sqlte_number') ~ ' = c.sqlte_number'])}) %}
      WHEN {{ condition }}{{ name }}.sqlte_label <> '' THEN {{ name }}.sqlte_label
  {%- else %}
    {%- for number, label in rows %}
      WHEN {{ condition }}c.sqlte_number = {{ number }} THEN {{ label }}
    {%- endfor %}
  {%- endif %}
{%- endmacro %}
