{#- The self-test query: no rows on a sound engine. Use it as a singular test, or `dbt run-operation sqlte.selftest`. -#}
{% macro selftest_sql() -%}
  {%- set cases = sqlte.selftest_cases() -%}
  {%- for check in cases.checks -%}
    {%- do check.update({'plan': dict(sqlte.plan(check.command, 'sqlte_sample', check.settings), source='sqlte_sample')}) -%}
  {%- endfor -%}
  {{ sqlte.selftest_query(sqlte.dialect(), cases.table, cases.checks, cases.vectors) }}
{%- endmacro %}


{% macro selftest() %}
  {% set failed = run_query(sqlte.selftest_sql()).columns[0].values() %}
  {% if failed %}{% do sqlte.refuse('the self-test failed: ' ~ failed | join(', ')) %}{% endif %}
  {% do log('sqlte: the self-test passed', info=true) %}
{% endmacro %}
