{#- What can be told of a user's expression without parsing it. Each answer errs on the safe side. -#}

{#- The expression without its strings and comments. -#}
{% macro bare_sql(expression) %}
  {% set typed = '(?i)\\b(?:date|time|timestamp|interval)\\s*(?=\')' %}
  {{ return(modules.re.sub("'(?:[^']|'')*'|--[^\\n]*|/\\*(?s:.*?)\\*/", ' ', modules.re.sub(typed, ' ', expression))) }}
{% endmacro %}


{#- Every word that may be a column, in lower case: all but functions, types, the table's alias and keywords. -#}
{% macro names_read(expression) %}
  {% set keywords = 'and or not is null true false in like ilike between case when then else end distinct from select where'.split() %}
  {% set quoted = '"((?:[^"]|"")+)"|`([^`]+)`|\\[([^\\]]+)\\]' %}
  {% set sql, names = sqlte.bare_sql(expression) | lower, [] %}
  {% for match in modules.re.findall(quoted, sql) %}
    {% do names.append((match | select | join).replace('""', '"')) %}
  {% endfor %}
  {% set sql = modules.re.sub('"(?:[^"]|"")+"|`[^`]+`', ' ', sql) %}
  {% set sql = modules.re.sub('(?:\\bas\\s+|::\\s*)\\w+(?:\\s+precision)?|\\b\\w+\\s*\\(|\\bt\\.', ' ', sql) %}
  {{ return(names + modules.re.findall('\\b[^\\W\\d]\\w*', sql) | reject('in', keywords) | list) }}
{% endmacro %}


{% macro check_expression(c, expression, place) %}
  {% set sql = modules.re.sub('"(?:[^"]|"")+"|`[^`]+`', 'x', sqlte.bare_sql(expression)) %}
  {% if modules.re.search('(?i)\\b(?:' ~ c.per_call ~ ')\\s*\\(', sql) %}
    {% do sqlte.refuse(place ~ ': is random, and a query reads its input more than once; hash a column') %}
  {% elif modules.re.search('(?i)\\bover\\s*\\(', sql) and not modules.re.search('(?i)\\bselect\\b', sql) %}
    {% do sqlte.refuse(place ~ ': looks at other rows; compute it in the input') %}
  {% elif ';' in sql or sql.count('(') != sql.count(')') %}
    {% do sqlte.expect(false, place, expression, 'one SQL expression') %}
  {% endif %}
{% endmacro %}


{#- Whether it compares, outside all brackets and CASEs. Few engines cast such a boolean to a double. -#}
{% macro is_condition(expression) %}
  {% set outer = namespace(depth=0, words=[]) %}
  {% set sql = modules.re.sub('"(?:[^"]|"")+"|`[^`]+`|->>?|<<|>>', ' x ', sqlte.bare_sql(expression)).lower().strip() %}
  {% for word in modules.re.findall('\\w+|[()=<>]', sql) %}
    {% if word in ['(', 'case'] %}
      {% set outer.depth = outer.depth + 1 %}
    {% elif word in [')', 'end'] %}
      {% set outer.depth = outer.depth - 1 %}
    {% elif outer.depth == 0 %}
      {% do outer.words.append(word) %}
    {% endif %}
  {% endfor %}
  {% if not outer.words and sql.startswith('(') and sql.endswith(')') %}
    {{ return(sqlte.is_condition(sql[1:-1])) }}
  {% endif %}
  {{ return(outer.words | select('in', '= < > and or not is in like ilike between'.split()) | list | length > 0) }}
{% endmacro %}
