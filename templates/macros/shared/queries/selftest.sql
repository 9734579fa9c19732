{#- The self-test: the real queries over literal rows that carry the reference's answers. It returns the checks that
    fail. `table` is {names, types, rows}; a check is {name, plan, command, expected}; a vector is (key, type, hash). -#}

{% macro selftest_query(d, table, checks, vectors) %}
  {% set whole = {'d': d, 'steps': [], 'named': {}, 'into': none, 'staged': none} %}
  {% do whole.update({'about': ['sqlte: the self-test. It reads no table, and returns the checks that fail']}) %}
  {% set names, rows, selects = [], [], [] %}
  {% for name in table.names %}
    {% do names.append(sqlte.identifier(d, name)) %}
  {% endfor %}
  {% for values in table.rows %}
    {% do rows.append([]) %}
    {% for value in values %}
      {% do rows[-1].append(sqlte.typed_literal(d, value, table.types[loop.index0])) %}
    {% endfor %}
  {% endfor %}
  {% do sqlte.step(whole, 'sqlte_sample', 'awkward rows, with the right answers', sqlte.literal_rows(d, names, rows), []) %}
  {% for check in checks %}
    {% set p = dict(check.plan, prefix='sqlte_' ~ check.name, typed=true) %}
    {% set result = sqlte.step(p, p.prefix ~ '_result', 'the check ' ~ check.name, sqlte[check.command ~ '_select'](p), []) %}
    {% do whole.steps.extend(p.steps) %}
    {% do selects.append(sqlte.wrong_values(d, check, result, rows | length)) %}
  {% endfor %}
  {% for key, key_type, hash in vectors if d.sha256 or key_type == 'integer' %}
    {% set got = sqlte.key_hash(d, sqlte.typed_literal(d, key, 'text' if key is string else 'integer'), key_type, 42) %}
    {% do selects.append("SELECT '" ~ key_type ~ '_hash_' ~ loop.index ~ "', CASE WHEN " ~ got ~ ' = ' ~ hash ~ ' THEN 0 ELSE 1 END') %}
  {% endfor %}
  {% do sqlte.step(whole, 'sqlte_checks', 'how many values each check got wrong', selects | join('\nUNION ALL\n'), []) %}
  {{ return(sqlte.whole_statement(whole, 'SELECT c.failed_check, c.wrong_values\nFROM sqlte_checks AS c\nWHERE c.wrong_values > 0')) }}
{% endmacro %}


{% macro wrong_values(d, check, result, count) %}
  {% set errors = [] %}
  {% for output, column in check.expected | dictsort %}
    {% set got, wanted = 't.' ~ sqlte.identifier(d, output), 't.' ~ sqlte.identifier(d, column) %}
    {% set agree = 'ABS(' ~ got ~ ' - ' ~ wanted ~ ') <= 1e-9 OR ' ~ got ~ ' IS NULL AND ' ~ wanted ~ ' IS NULL' %}
    {% do errors.append('CASE WHEN ' ~ agree ~ ' THEN 0 ELSE 1 END') %}
  {% endfor %}
  {% set select -%}
SELECT '{{ check.name }}' AS failed_check, COALESCE(SUM({{ errors | join('\n  + ') }}), 0)
  + ABS({{ d.integer.format(d.count ~ '(*)') }} - {{ count }}) AS wrong_values
FROM {{ result }} AS t
  {%- endset %}
  {{ return(select) }}
{% endmacro %}
