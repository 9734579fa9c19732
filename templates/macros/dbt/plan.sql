{#- From a macro's arguments to the plan (shared/plan.sql): the counterpart of sqlte/spec/parse.py and sqlte/sql/plan.py. -#}

{% macro plan(command, relation, arguments) %}
  {% set c = dict(sqlte.constants(), d=sqlte.dialect()) %}
  {% set given = sqlte.known_arguments(arguments, c.settings | selectattr('top') | map(attribute='name') | list) %}
  {% for name in ['target', 'features'] %}
    {% do sqlte.expect(name in given, name, none, "a column's name") %}
  {% endfor %}
  {% set top = sqlte.read_settings(c, given, '') %}
  {% do top.setdefault('holdout', 'time' if 'time' in top else 'kfold') %}
  {% do sqlte.check_together(c, top, top.holdout, '') %}
  {% do sqlte.check_needs(c, top) %}
  {% set entries, features, columns = [], [], {} %}
  {% for value in top.features %}
    {% do entries.append(sqlte.entry(c, value, top.holdout, 'features[' ~ loop.index0 ~ ']')) %}
  {% endfor %}
  {% for entry in entries %}
    {% do features.extend(sqlte.expanded(c, entry, top, columns)) %}
  {% endfor %}
  {% do sqlte.check_reach(c, top, entries) %}
  {% set p = {
    'd': c.d,
    'source': sqlte.relation_sql(c.d, relation),
    'temporal': sqlte.temporal(top, entries),
    'labels': top.classes if 'classes' in top else [top.positive] if 'positive' in top else [],
    'classes': 'classes' in top,
    'features': features,
    'columns': features | map(attribute='key') | sum(start=[]) | unique(attribute='identity', case_sensitive=true) | list,
    'names': {},
    'label_chooses': false,
  } %}
  {% for setting in c.settings if setting.name in ['holdout', 'key_type', 'folds', 'seed', 'delay', 'step', 'as_of'] %}
    {% do p.update({setting.name: top.get(setting.name, setting.default)}) %}
  {% endfor %}
  {% do p.update({'computed': p.columns | selectattr('expr') | list or p.columns | selectattr('bins') | list}) %}
  {% for name in c.roles %}
    {% do p.update({name: top[name].sql if name in top else none}) %}
    {% if name in top %}
      {% do p.names.update({name: top[name].name}) %}
      {% do p.update({'computed': p.computed or top[name].expr}) %}
    {% endif %}
  {% endfor %}
  {% for name in ['train_where', 'weight', 'trials'] if name in top and sqlte.overlap(top[name], top.target) %}
    {% do p.update({'label_chooses': true}) %}
  {% endfor %}
  {% if top.target.expr and not p.labels and sqlte.is_condition(top.target.expr) %}
    {% do p.update({'target': c.d.flag.format(p.target)}) %}
  {% endif %}
  {% do sqlte.check_features(c, p, top) %}
  {% do sqlte.check_command(c, p, command) %}
  {% do sqlte.check_leaks(c, p, top, command) %}
  {{ return(p) }}
{% endmacro %}


{% macro entry(c, value, holdout, place) %}
  {% set known = c.settings | selectattr('feature') | map(attribute='name') | list %}
  {% set given = sqlte.known_arguments(value, known, place ~ '.') if value is mapping else {'columns': value} %}
  {% do sqlte.expect(('columns' in given) != ('expr' in given) and given.get('columns') != [], place, value, 'columns or one expr') %}
  {% set columns = sqlte.read_columns(c, given.pop('columns') if 'columns' in given else {'expr': given.pop('expr')}, place) %}
  {% set entry = sqlte.read_settings(c, given, place ~ '.') %}
  {% do sqlte.check_together(c, entry, holdout, place ~ '.') %}
  {% if 'bins' in entry %}
    {% do sqlte.expect(columns | length == 1, place ~ '.bins', value, 'one column to cut') %}
    {% do columns[0].update({'bins': entry.bins}) %}
  {% endif %}
  {{ return(dict(entry, columns=columns, place=place)) }}
{% endmacro %}


{% macro methods_of(c, entry, top) %}
  {{ return(entry.get('method') or top.get('method') or [(c.settings | selectattr('name', 'eq', 'method') | first).default]) }}
{% endmacro %}


{#- A method's `smoothing` and `prior`. The top level's reach only the top level's methods. Among several methods, each
    goes to those that take it. -#}
{% macro formula_settings(c, entry, top, method) %}
  {% set table = sqlte.methods() %}
  {% set chosen = {'smoothing': table[method].smoothing, 'prior': none} %}
  {% for source, prefix in [(top, ''), (entry, entry.place ~ '.')] %}
    {% set methods = sqlte.methods_of(c, source, top) %}
    {% for name in ['smoothing', 'prior'] if name in source and method in methods %}
      {% set takers = [] %}
      {% for other in methods if name not in table[other].refuses %}
        {% do takers.append(other) %}
      {% endfor %}
      {% if method in takers or not takers %}
        {% do sqlte.check_method(c, method, {name: source[name]}, prefix) %}
        {% do chosen.update({name: source[name]}) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {{ return(chosen) }}
{% endmacro %}


{#- Each window or half-life, with what it adds to the name: a feature's own does, and so does one of several. -#}
{% macro horizons(entry, top) %}
  {% set is_own = 'window' in entry or 'half_life' in entry %}
  {% set source = entry if is_own else top %}
  {% set name = 'half_life' if 'half_life' in source else 'window' %}
  {% set durations, horizons = source.get(name, [none]), [] %}
  {% set named = durations | length > 1 or is_own and 'name' not in entry %}
  {% for duration in durations %}
    {% set ending = ('_hl' if name == 'half_life' else '_') ~ duration.text.replace(' ', '').replace('.', '_') if duration and named else '' %}
    {% do horizons.append((dict({'window': none, 'half_life': none}, **{name: duration}), ending)) %}
  {% endfor %}
  {{ return(horizons) }}
{% endmacro %}


{#- An entry's features. `columns` collects the columns of all features, so that each stands once. -#}
{% macro expanded(c, entry, top, columns) %}
  {% set key, levels, table = [], [], sqlte.methods() %}
  {% for column in entry.columns + entry.get('parents', []) %}
    {% do column.update({'identity': column.name ~ ' ' ~ column.sql ~ ' ' ~ column.bins | join(' ')}) %}
    {% do key.append(columns.setdefault(column.identity, column)) %}
  {% endfor %}
  {% for _ in entry.get('parents', []) %}
    {% do levels.append(key[-loop.index:]) %}
  {% endfor %}
  {% set methods, own, names = sqlte.methods_of(c, entry, top), entry.columns | map(attribute='name') | list, {} %}
  {% for method in methods %}
    {% set stem = entry.get('name') or own | join('_') %}
    {% do names.update({method: stem if 'name' in entry and methods | length == 1 else stem ~ '_' ~ table[method].suffix}) %}
  {% endfor %}
  {% set group, features = names[c.method_names | select('in', methods) | first], [] %}
  {% for method in methods %}
    {% set formula = sqlte.formula_settings(c, entry, top, method) %}
    {% for horizon, ending in sqlte.horizons(entry, top) %}
      {% set name, outputs = names[method] ~ ending, [] %}
      {% for label in top.get('classes', []) if table[method].reads_target %}
        {% do outputs.append(name ~ '_' ~ sqlte.label_text(label)) %}
      {% endfor %}
      {% set f = {'name': name, 'group': group if 'step' in top else group ~ ending, 'method': method, 'outputs': outputs or [name]} %}
      {% do f.update({'key': key, 'levels': levels + [key], 'parents': entry.get('parents', []), 'own': own, 'place': entry.place}) %}
      {% do features.append(dict(dict(f, **formula), **horizon)) %}
    {% endfor %}
  {% endfor %}
  {{ return(features) }}
{% endmacro %}


{#- Whether times are dates or plain numbers, as far as the settings tell. -#}
{% macro temporal(top, entries) %}
  {% set kinds = {} %}
  {% for source in [top] + entries %}
    {% set prefix = '' if loop.first else source.place ~ '.' %}
    {% for name in ['delay', 'window', 'half_life', 'step', 'as_of'] if name in source %}
      {% for each in sqlte.as_list(source[name]) if each and each.temporal is not none %}
        {% do kinds.update({'timed' if each.temporal else 'plain': prefix ~ name}) %}
      {% endfor %}
    {% endfor %}
  {% endfor %}
  {% if kinds | length > 1 %}
    {% do sqlte.refuse(kinds.plain ~ ': is a plain number but ' ~ kinds.timed ~ ' is not; use one kind') %}
  {% endif %}
  {{ return('timed' in kinds if kinds else none) }}
{% endmacro %}


{#- The plan for the feature with this name, or with these columns. None stands for the only one. -#}
{% macro one_feature(p, wanted) %}
  {% set found = p.features if wanted is none else p.features | selectattr('name', 'eq', wanted) | list
    or p.features | selectattr('own', 'eq', sqlte.as_list(wanted)) | list %}
  {% do sqlte.expect(found | length == 1, 'feature', wanted, 'one of ' ~ p.features | map(attribute='name') | join(', ')) %}
  {{ return(dict(p, features=found, columns=found[0].key)) }}
{% endmacro %}
