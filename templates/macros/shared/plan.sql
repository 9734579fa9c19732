{#- The plan, `p`: the settings with every column spelled as SQL over the input, `t`. sqlte/sql/plan.py and
    dbt/plan.sql make it, with these fields:

    d                 the dialect's primitives
    source            the relation of the training rows
    holdout, key_type, folds, seed, temporal
                      as in the settings; `temporal` says that times are microseconds
    target, weight, trials, train_where, fold, key, time, known_at
                      SQL, or none. Over stored sums only `trials` is given, as true or false
    names             for comments, the names of those that are given
    computed          whether any of them, or a category, is a user's expression
    label_chooses     whether the label has a say in which rows train
    labels, classes   the target values that count, and whether each has an output of its own
    delay, step       none, or a duration: {amount, text}
    as_of             none, or {amount, text, sql}; with neither amount nor sql it is now
    columns           the categories, each once: {name, sql, scored, bins}; `scored` reads it from the scored rows.
                      A caller that knows a column's type may add `key`, to stand for the dialect's
    features          {name, group, levels, method, smoothing, prior, window, half_life, outputs}; `levels` are lists
                      of columns, from the broadest parent to the feature's own

    A caller may add the fields in `optional` below. `prepare` adds what follows from them all. -#}

{% macro prepare(p, command) %}
  {% set optional = {
    'prefix': 'sqlte',
    'scored': p.source,
    'scored_time': none,
    'tables': none,
    'joins': '',
    'typed': false,
    'guards': [],
    'steps': [],
    'into': none,
    'append': false,
    'staged': none,
    'batch': 'NULL',
    'batch_column': none,
    'row': none,
    'order': none,
    'rescan': false,
    'coded': false,
    'flag_unseen': false,
  } %}
  {#- prefix         starts the name of every step
      scored         the relation of the rows that get values, and `scored_time` the SQL of their time
      tables         a relation of stored sums for each group, to read in place of training rows
      holders        by group, a table that has those sums' types and is cheaper to read
      joins          SQL that stands after the scored rows, for their categories to read
      typed          the caller has seen that the categories of both inputs are of one kind
      guards         {condition, message}: where a condition holds, the query fails
      steps          steps that come before the query's own
      into, append   the table to create, or to insert into
      staged         a template for tables' names, to write the steps as tables (emit.sql)
      batch          the SQL of a name for all rows of new sums, or `batch_column` for each row's
      row            the SQL of a row's position. The result is then that and the outputs, in any order
      order          DuckDB: a helper column of `scored` to sort by and leave out
      rescan         DuckDB: read the input again at each mention, and keep no copy of it
      coded          the caller supplies the categories of the rows step itself
      flag_unseen    add a column for each feature that tells whether the row's category was not visible -#}
  {% for name, value in optional.items() if name not in p %}
    {% do p.update({name: value}) %}
  {% endfor %}
  {% do p.update({
    'command': command,
    'held_out': command in ['encode', 'tune'],
    'stored': p.tables is not none,
    'numeric': not p.labels and not p.trials,
    'suffixes': sqlte.class_suffixes(p),
    'about': [],
    'named': {},
    'taken': {p.prefix: true},
  }) %}
  {% do p.update({'sees': sqlte.holdout_in_effect(p)}) %}
  {% do p.update({'rule': sqlte[p.sees ~ '_holdout'](p)}) %}
  {% for step in p.steps %}
    {% do p.named.update({step.name: step}) %}
  {% endfor %}
  {% set aliases, key = {}, p.d.key if command == 'apply' else p.d.own_key or p.d.key %}
  {% for column in p.columns %}
    {% set alias = 'sqlte_' ~ sqlte.slug(column.name, loop.index) ~ '_key' %}
    {% do column.update({'alias': 'sqlte_' ~ loop.index ~ '_key' if alias in aliases else alias}) %}
    {% do aliases.update({alias: true}) %}
    {#- A bin's text is exact as it stands, and never empty. -#}
    {% do column.update({'key': "COALESCE({0}, '')" if column.bins else column.get('key') or key}) %}
  {% endfor %}
  {% for f in p.features %}
    {% do f.update({'suffixes': p.suffixes if sqlte.methods()[f.method].reads_target else ['']}) %}
  {% endfor %}
  {% do p.update({'groups': sqlte.groups(p)}) %}
  {{ return('') }}
{% endmacro %}


{#- What tells one class's sums from another's. -#}
{% macro class_suffixes(p) %}
  {% set suffixes = [] %}
  {% for label in p.labels if p.classes %}
    {% do suffixes.append('_' ~ loop.index) %}
  {% endfor %}
  {{ return(suffixes or ['']) }}
{% endmacro %}


{#- New rows see all training rows, unless each is scored as of its own time. -#}
{% macro holdout_in_effect(p) %}
  {% if p.held_out %}
    {{ return(p.holdout) }}
  {% endif %}
  {% set has_history = p.step or not p.stored %}
  {{ return('time' if p.scored_time and has_history and not p.as_of else 'whole') }}
{% endmacro %}


{#- The features that share each table of sums: {name, features, columns, table, sums}. `sums` names what the table
    keeps beyond n and the target's sum: squares (as sqlte_within) and invalid. -#}
{% macro groups(p) %}
  {% set groups, named = [], {} %}
  {% for f in p.features %}
    {% if f.group not in named %}
      {% set table = p.tables[groups | length] if p.stored else none %}
      {% do groups.append({'name': f.group, 'features': [], 'columns': f.levels[-1], 'table': table, 'sums': []}) %}
      {% do named.update({f.group: groups[-1]}) %}
    {% endif %}
    {% set group = named[f.group] %}
    {% do group.features.append(f) %}
    {% set needs = sqlte.needs(p, f, f.suffixes[:1]) %}
    {% for name in ['squares', 'invalid'] if name in needs.sums + needs.total_sums and name not in group.sums %}
      {% do group.sums.append(name) %}
    {% endfor %}
  {% endfor %}
  {{ return(groups) }}
{% endmacro %}


{#- What a feature's method declares, for the classes with these suffixes. A method may leave out any field.

    sums        the category's visible sums that its formula reads (sums.sql)
    totals      {name, sql}: figures of all visible rows. `sql` names their sums as fields, such as {n}
    terms       {name, sql}: functions of a category's visible sums, in the same form, added up across categories.
                A `rough` one only gauges rounding error, so a holdout may add hidden rows to it
    estimates   steps of {name, comment, columns}, whose columns follow from the terms and the steps before
    exact       whether the formula magnifies rounding error, so that sums are best not subtracted -#}
{% macro needs(p, f, suffixes) %}
  {% set all = {'sums': ['n'], 'totals': [], 'terms': [], 'estimates': [], 'exact': false} %}
  {% for x in suffixes %}
    {% do sqlte.merge_needs(all, sqlte[f.method ~ '_needs'](p, f, x)) %}
  {% endfor %}
  {% do all.update({'sums': (all.sums + sqlte.fields(all.terms)) | unique | list, 'total_sums': sqlte.fields(all.totals)}) %}
  {{ return(all) }}
{% endmacro %}


{% macro merge_needs(all, more) %}
  {% do all.update({'sums': (all.sums + more.get('sums', [])) | unique | list}) %}
  {% do all.update({'exact': all.exact or more.get('exact', false)}) %}
  {% for field in ['totals', 'terms'] if more.get(field) %}
    {% do all.update({field: (all[field] + more[field]) | unique(attribute='name') | list}) %}
  {% endfor %}
  {% for step in more.get('estimates', []) %}
    {% if loop.index > all.estimates | length %}
      {% do all.estimates.append(dict(step, columns=[])) %}
    {% endif %}
    {% set merged = all.estimates[loop.index0] %}
    {% do merged.update({'columns': (merged.columns + step.columns) | unique(attribute='name') | list}) %}
  {% endfor %}
  {{ return('') }}
{% endmacro %}


{#- The sums that these totals or terms name. -#}
{% macro fields(columns) %}
  {% set text = columns | map(attribute='sql') | join(' ') %}
  {{ return(modules.re.findall('\\{(?:all_)?(\\w+)\\}', text) | unique | list) }}
{% endmacro %}
