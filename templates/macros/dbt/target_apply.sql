{#- The rows of `relation`, scored from the training rows in the relation `train`, or from `sums`: a `target_sums` model
    of all features, or one for each, in their order. With `time`, each row is scored as of its own. -#}
{% macro target_apply(relation, train=none, sums=none, max_unseen=none) %}
  {% if (train is none) == (sums is none) %}
    {% do sqlte.refuse('target_apply takes its mappings from train or from sums, one of the two') %}
  {% endif %}
  {% set p = sqlte.sums_plan('train' if sums is none else 'fit', relation if train is none else train, kwargs) %}
  {% do p.update({
    'scored': sqlte.relation_sql(p.d, relation),
    'scored_time': none if p.as_of else p.time,
    'max_unseen': none if max_unseen is none else sqlte.read_share(max_unseen, 'max_unseen'),
  }) %}
  {% if sums is not none %}
    {% do p.update({'scored_time': sqlte.time_to_score(p, relation)}) %}
    {{ return(sqlte.apply_query(sqlte.reading_sums(p, sums))) }}
  {% endif %}
  {% if execute and not p.scored_time %}
    {% do sqlte.check_sides(p) %}
  {% endif %}
  {% if max_unseen is not none %}
    {% do p.update({'guards': sqlte.check_guards(p, sqlte.trained_unseen_checks(p, max_unseen))}) %}
  {% endif %}
  {{ return(sqlte.apply_query(p)) }}
{% endmacro %}


{#- Refuses to score the training rows. In Python, sql/guards.py does this. -#}
{% macro check_sides(p) %}
  {% set problem = 'train: these are the rows to score too, so each would see its own label; ' %}
  {% set fix = ('leave out as_of, or ' if p.time else '') ~ 'use target_encode for them' %}
  {% set scored, train = sqlte.whole_of(p.scored), sqlte.whole_of(p.source) %}
  {% if p.scored | lower == p.source | lower %}
    {% do sqlte.refuse(problem ~ fix) %}
  {% elif scored and train and sqlte.may_be_one(p.d, scored, train) %}
    {% do sqlte.refuse(problem ~ fix ~ '. If they are two relations, name both in full, or rename the CTE') %}
  {% endif %}
{% endmacro %}


{#- Rows that are scored from sums need no time. Where dbt cannot see whether they have one, only `as_of` says so. -#}
{% macro time_to_score(p, relation) %}
  {% set columns = sqlte.columns_in(relation) if p.time and not p.exprs.time else {} %}
  {% if not columns %}
    {{ return(p.scored_time) }}
  {% endif %}
  {{ return(p.time if p.names.time | lower in columns else none) }}
{% endmacro %}
