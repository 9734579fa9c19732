{#- The model holds each row of `input` exactly as often as `input` does. Returns the rows whose counts differ. -#}
{% test same_rows(model, input, columns=none) %}
  {%- set d, names = sqlte.dialect(), [] -%}
  {%- for name in sqlte.as_list(columns) if columns %}{% do names.append('t.' ~ sqlte.identifier(d, name)) %}{% endfor -%}
  {%- if execute and not columns -%}
    {%- do sqlte.expect(not input.is_cte, 'columns', none, 'the columns to compare, since the input is ephemeral') -%}
    {%- for column in adapter.get_columns_in_relation(input) -%}
      {%- set name = 't.' ~ sqlte.quoted(d, column.name) -%}
      {#- Redshift cannot cast a boolean to the text that it groups by. -#}
      {%- do names.append(d.integer.format(name) if not d.boolean_categories and column.dtype == 'boolean' else name) -%}
    {%- endfor -%}
  {%- endif %}
SELECT {% for _ in names %}b.column_{{ loop.index }}, {% endfor %}SUM(b.side) AS surplus
FROM (
  {%- for relation, side in [(model, 1), (input, -1)] %}
  {{ 'UNION ALL ' if side < 0 }}SELECT
    {%- for name in names %} {{ d.key.format(name) }} AS column_{{ loop.index }},{% endfor %} {{ side }} AS side
  FROM {{ sqlte.relation_sql(d, relation) }} AS t
  {%- endfor %}
) AS b
GROUP BY {% for _ in names %}b.column_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
HAVING SUM(b.side) <> 0
{% endtest %}
