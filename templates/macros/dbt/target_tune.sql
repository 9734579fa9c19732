{#- Each feature's held-out loss for each m in `grid`, beside the constant prior, `auto` and WoE. -#}
{% macro target_tune(relation, grid=none) -%}
  {%- set p, c = sqlte.plan('tune', relation, kwargs), sqlte.constants() -%}
  {%- set grid = c.grid if grid is none else sqlte.as_list(grid) -%}
  {%- do sqlte.expect(grid and grid | length <= c.limits.GRID, 'grid', grid, 'a short list of numbers') -%}
  {%- for m in grid -%}
    {%- do sqlte.expect(sqlte.is_number(m) and m >= 0, 'grid', m, 'numbers of 0 or more') -%}
  {%- endfor -%}
  {{ sqlte.tune_query(dict(p, grid=grid | unique | sort)) }}
{%- endmacro %}
