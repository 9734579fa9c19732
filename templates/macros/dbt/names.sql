{#- Which names may be one table's. In Python, sql/names.py does this. -#}

{#- The table that a relation names, or selects everything of: its name in parts, in lower case and without quotes.
    Empty for any other query. -#}
{% macro whole_of(sql) %}
  {% set part = '"(?:[^"]|"")+"|`[^`]+`|\\[[^\\]]+\\]|[\\w$]+' %}
  {% set name = '(?:' ~ part ~ ')(?:\\.(?:' ~ part ~ '))*' %}
  {% set found = modules.re.findall('^(?:[(\\s]*(?:select\\s*\\*\\s*)?from\\s+)*(' ~ name ~ ')[)\\s]*$', sql | lower) %}
  {% set parts = [] %}
  {% for each in modules.re.findall(part, found[0] if found else '') %}
    {#- BigQuery takes a whole name in one pair of backticks. #}
    {% do parts.extend(each[1:-1].split('.') if each[0] == '`' else [each[1:-1] if each[0] in '"[' else each]) %}
  {% endfor %}
  {{ return(parts) }}
{% endmacro %}


{#- Only the session knows what a name leaves out. On DuckDB the first of two parts may be a catalog. -#}
{% macro may_be_one(d, first, second) %}
  {% set short, long = (first, second) if first | length <= second | length else (second, first) %}
  {% if short == long[long | length - short | length:] %}
    {{ return(true) }}
  {% elif not d.catalog_for_schema or short | length != 2 or short[-1] != long[-1] %}
    {{ return(false) }}
  {% endif %}
  {{ return(short[0] == long[0] if long | length == 3 else 'main' in [short[0], long[0]]) }}
{% endmacro %}
