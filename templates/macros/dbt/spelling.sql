{#- Names and literals. In Python, sql/text.py does this. -#}

{% macro refuse(message) %}
  {% do exceptions.raise_compiler_error('sqlte: ' ~ message) %}
{% endmacro %}


{% macro dialect() %}
  {% set wanted = var('sqlte_dialect', adapter.type()) %}
  {% set dialects = sqlte.constants().dialects %}
  {% for d in dialects if wanted == d.name or wanted in d.adapters %}{{ return(d) }}{% endfor %}
  {% do sqlte.refuse('"' ~ wanted ~ '" is not supported; the dialects are ' ~ dialects | map(attribute='name') | join(', ')
    ~ '. If it speaks one of them, say which with the variable sqlte_dialect, and run sqlte.selftest') %}
{% endmacro %}


{#- In UTF-8. Percent-encoding writes each byte as one character, or as three that start with %. -#}
{% macro byte_length(text) %}
  {% set encoded = text | urlencode %}
  {{ return(encoded | length - 2 * encoded.count('%')) }}
{% endmacro %}


{% macro quoted(d, name) %}
  {% if sqlte.byte_length(name) > d.max_name %}
    {% do sqlte.refuse('the name "' ~ name ~ '" is longer than the ' ~ d.max_name ~ ' bytes that ' ~ d.name ~ ' allows; shorten it') %}
  {% elif d.variables and '${' in name %}
    {% do sqlte.refuse(d.name ~ ' would take the ${ in the name "' ~ name ~ '" for a variable; rename it') %}
  {% elif d.plain_names and (name != name.strip() or '%F' in name | urlencode) %}{# F starts a character of four bytes #}
    {% do sqlte.refuse(d.name ~ ' takes no name with outer spaces or emoji, such as "' ~ name ~ '"; rename it') %}
  {% endif %}
  {% set name = name.replace('\\', '\\\\').replace('\n', '\\n') if d.quotes[2][0] == '\\' else name %}
  {{ return(d.quotes[0] ~ name.replace(d.quotes[1], d.quotes[2]) ~ d.quotes[1]) }}
{% endmacro %}


{% macro identifier(d, name) %}
  {% set name = name.replace('İ', 'İ' | lower) if d.lowers_names else name %}
  {% set plain = d.case and modules.re.fullmatch('[A-Za-z_][A-Za-z0-9_]*', name) %}
  {{ return(sqlte.quoted(d, (name | upper if d.case == 'upper' else name | lower) if plain else name)) }}
{% endmacro %}


{% macro string_literal(d, value) %}
  {% set text = value.replace('\\', '\\\\').replace('\n', '\\n').replace('\r', '\\r').replace('\t', '\\t') if d.backslashes else value %}
  {% set text = text.replace('${', '$\\u007B') if d.variables else text %}
  {% set text = text.replace("'", d.apostrophe) %}
  {% set text = modules.re.sub('\\\\(?=[\\r\\n])', "\\\\' + N'", text) if d.continued_lines else text %}
  {{ return(d.string_prefix ~ "'" ~ text ~ "'") }}
{% endmacro %}


{% macro check_query(d, query) %}
  {% set sql = modules.re.sub('"(?:[^"]|"")+"|`[^`]+`', 'x', sqlte.bare_sql(query)) %}
  {% set sampled = '\\b(?:tablesample|using\\s+sample)\\b|\\bsample(?:\\s+\\d|\\s*(?:bernoulli|system|block|row|reservoir)?\\s*\\()' %}
  {% if modules.re.search('(?i)' ~ sampled ~ '|\\b(?:' ~ sqlte.constants().per_call ~ ')\\s*\\(', sql) %}
    {% do sqlte.refuse('query: is random, and is read more than once; make it a table, and name that') %}
  {% elif not d.nested_with and modules.re.match('(?i)\\s*with\\b', sql) %}
    {% do sqlte.refuse('query: ' ~ d.name ~ ' takes no WITH inside another; make the query a view, and name that') %}
  {% endif %}
{% endmacro %}


{#- A ref(), a source(), the name of a CTE or a table, or {'query': ...}, as it stands after FROM. -#}
{% macro relation_sql(d, relation) %}
  {% if relation is defined and (relation.render is defined or relation is string and relation.startswith('(')) %}
    {#- Under --empty, --sample or a test's `where`, dbt renders a subquery that may bring its own alias. #}
    {% set sql = relation | string %}
    {{ return('(SELECT * FROM ' ~ sql ~ ')' if sql.startswith('(') else sql) }}
  {% elif relation is mapping and relation.keys() | list == ['query'] %}
    {% do sqlte.check_query(d, relation.query) %}
    {{ return('(\n' ~ relation.query.strip() ~ '\n)') }}
  {% endif %}
  {% do sqlte.expect(relation is string and relation, 'relation', relation, "ref(), source(), a CTE's name or {'query': ...}") %}
  {% set parts = [] %}
  {% for part in modules.re.findall('"(?:[^"]|"")+"|`[^`]+`|[^.]+', relation) %}
    {% do parts.append(sqlte.quoted(d, part[1:-1].replace('""', '"')) if part[0] in '"`' else sqlte.identifier(d, part)) %}
  {% endfor %}
  {{ return(parts | join('.')) }}
{% endmacro %}
