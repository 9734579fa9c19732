{#- One feature's value for each category, from the rows of `relation` or from a `target_sums` model. -#}
{% macro target_mapping(relation=none, feature=none, sums=none) -%}
  {%- if (relation is none) == (sums is none) -%}
    {%- do sqlte.refuse('target_mapping takes a relation or sums, one of the two') -%}
  {%- endif -%}
  {%- set p = sqlte.one_feature(sqlte.plan('mapping', sums if relation is none else relation, kwargs), feature) -%}
  {%- do sqlte.check_mapping(p) -%}
  {{ sqlte.mapping_query(p if sums is none else sqlte.from_sums(p, [sums])) }}
{%- endmacro %}
