{#- The rows of `relation`, scored from the training rows in the relation `train`, or from `sums`: a `target_sums` model
    for each feature, in their order. With `time`, each row is scored as of its own. -#}
{% macro target_apply(relation, train=none, sums=none) -%}
  {%- if (train is none) == (sums is none) -%}
    {%- do sqlte.refuse('target_apply takes its mappings from train or from sums, one of the two') -%}
  {%- endif -%}
  {%- set p = sqlte.plan('train' if sums is none else 'fit', relation if train is none else train, kwargs) -%}
  {%- do p.update({'scored': sqlte.relation_sql(p.d, relation), 'scored_time': none if p.as_of else p.time}) -%}
  {%- if execute and sums is none and not p.time and p.scored | lower == p.source | lower -%}
    {%- do sqlte.refuse('train: these are the rows to score too, so each would see its own label; use target_encode for them') -%}
  {%- endif -%}
  {{ sqlte.apply_query(p if sums is none else sqlte.from_sums(p, sqlte.as_list(sums))) }}
{%- endmacro %}
