{#- One feature's value for each category, from the rows of `relation` or from a `target_sums` model. -#}
{% macro target_mapping(relation=none, feature=none, sums=none) %}
  {% if (relation is none) == (sums is none) %}
    {% do sqlte.refuse('target_mapping takes a relation or sums, one of the two') %}
  {% endif %}
  {% set all = sqlte.sums_plan('mapping', relation, kwargs) if sums is none else sqlte.sums_plan('fit', sums, kwargs) %}
  {% set p = sqlte.one_feature(all, feature) %}
  {% do sqlte.check_mapping(p) %}
  {{ return(sqlte.mapping_query(p if sums is none else sqlte.reading_sums(p, sums))) }}
{% endmacro %}
