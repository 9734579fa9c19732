{#- `encode`: every input row, with values from the training rows that it may see. -#}

{% macro encode_query(p) %}
  {{ return(sqlte.whole_statement(p, sqlte.encode_select(p))) }}
{% endmacro %}


{#- Adds the steps, and returns the final SELECT. Rows that have a position are read from the rows step. -#}
{% macro encode_select(p) %}
  {% do sqlte.prepare(p, 'encode') %}
  {% do sqlte.describe(p, 'every row with its encodings, ' ~ p.rule.about) %}
  {% do sqlte.link(p) %}
  {% if not p.row %}
    {{ return(sqlte.join_back(p, sqlte.scored_rows(p))) }}
  {% endif %}
  {% set rows = sqlte.rows_step(p) %}
  {{ return(sqlte.join_back(p, {
    'source': rows,
    'reads': rows,
    'kept': 't.sqlte_row',
    'keys': sqlte.prefixed('t.', p.columns | map(attribute='alias') | list),
    'slots': sqlte.carried('t', p.rule.slots),
  })) }}
{% endmacro %}
