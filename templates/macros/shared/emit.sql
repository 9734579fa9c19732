{#- The emitter. A query appends steps to `p.steps`; only this file writes them, as CTEs, as nested stages or as tables.

    name, comment, sql   of the step
    reads                the steps that its SQL mentions, once for each mention; '' stands for the input
    lineage              the names of the step and of all that it depends on
    scans                how often it reads the input, on an engine that evaluates a step again at each mention
    joined_by            for a lookup, the columns that rows are joined to it by -#}

{#- Append a step, unless it is already there. Returns its name. -#}
{% macro step(p, name, comment, sql, reads) %}
  {% if name in p.named %}
    {{ return(name) }}
  {% endif %}
  {% set step = {'name': name, 'comment': comment, 'sql': sql, 'reads': reads, 'hint': '', 'joined_by': none} %}
  {% do step.update({'lineage': dict(sqlte.lineage(p, reads), **{name: true}), 'scans': sqlte.scans(p, reads)}) %}
  {% do p.steps.append(step) %}
  {% do p.named.update({name: step}) %}
  {{ return(name) }}
{% endmacro %}


{% macro lineage(p, names) %}
  {% set found = {} %}
  {% for name in names if name %}
    {% do found.update(p.named[name].lineage) %}
  {% endfor %}
  {{ return(found) }}
{% endmacro %}


{% macro scans(p, names) %}
  {% set counts = [0] %}
  {% for name in names %}
    {% do counts.append(p.named[name].scans if name else 1) %}
  {% endfor %}
  {{ return(counts | sum) }}
{% endmacro %}


{#- The steps that the named ones depend on, and themselves, in order. What only `given` steps need is left out. -#}
{% macro steps_for(p, names, given=[]) %}
  {% set wanted, found = dict.fromkeys(names, true), [] %}
  {% for step in p.steps | reverse if step.name in wanted and step.name not in given %}
    {% do wanted.update(dict.fromkeys(step.reads, true)) %}
    {% do found.append(step) %}
  {% endfor %}
  {{ return(found | reverse | list) }}
{% endmacro %}


{% macro with_steps(steps) %}
  {% set written = [] %}
  {% for step in steps %}
    {% set opening = step.name ~ ' AS ' ~ step.hint ~ '(' %}
    {% set comment = '-- ' ~ sqlte.remark(step.comment) %}
    {% set gap = '  ' if opening | length + comment | length < 115 else '\n  ' %}
    {% do written.append(opening ~ gap ~ comment ~ '\n  ' ~ step.sql ~ '\n)') %}
  {% endfor %}
  {{ return('WITH ' ~ written | join(',\n') if written else '') }}
{% endmacro %}


{#- A SELECT with a WITH of its own. -#}
{% macro standalone(steps, select) %}
  {{ return((sqlte.with_steps(steps) ~ '\n' ~ select).lstrip()) }}
{% endmacro %}


{#- The steps and a final SELECT as one statement: a query, or with `p.into` a CREATE TABLE or an INSERT.
    With `p.staged` it is {tables, statement}: the tables to make first, and the statement that reads them. -#}
{% macro statement(p, select) %}
  {% set tables = sqlte.tables(p) if p.staged else none %}
  {% set form = (p.d.insert if p.append else p.d.create) if p.into else '{steps}\n{select}' %}
  {% set lines = [] %}
  {% for line in p.about %}
    {% do lines.append('-- ' ~ sqlte.remark(line)) %}
  {% endfor %}
  {% do lines.append(sqlte.fill(form, {'table': p.into, 'steps': sqlte.with_steps(p.steps), 'select': select}).lstrip()) %}
  {% set sql = lines | join('\n') %}
  {% if p.d.max_bytes and sqlte.byte_length(sql) > p.d.max_bytes %}
    {% do sqlte.refuse_size(p.d) %}
  {% endif %}
  {{ return({'tables': tables, 'statement': sql} if p.staged else sql) }}
{% endmacro %}


{% macro check_scans(p, reads) %}
  {% if p.d.max_scans and not p.staged and sqlte.scans(p, reads) > p.d.max_scans %}
    {% do sqlte.refuse_size(p.d) %}
  {% endif %}
  {{ return('') }}
{% endmacro %}


{% macro refuse_size(d) %}
  {% do sqlte.refuse('the query is too large for ' ~ d.name ~ ', where ' ~ d.limit_note
    ~ '; write it in stages, or split the features over several queries') %}
{% endmacro %}


{#- Take out of the steps those that are worth a table: the lookups, and any that is read twice. Returns
    {name, comment, joined_by, steps, select} for each, in order. `p.staged` turns a step's name into its table's. -#}
{% macro tables(p) %}
  {% set reads = p.steps | map(attribute='reads') | sum(start=[]) %}
  {% set tables, made, aliases = [], {}, {} %}
  {% for step in p.steps if step.joined_by is not none or reads | select('eq', step.name) | list | length > 1 %}
    {% set own = sqlte.steps_for(p, [step.name], made) %}
    {% set table = p.staged.format(step.name) %}
    {% set read = own | map(attribute='reads') | sum(start=[]) | unique | select('in', aliases) | list %}
    {% set before = [] %}
    {% for name in read %}
      {% do before.append(aliases[name]) %}
    {% endfor %}
    {% do tables.append({
      'name': table,
      'comment': sqlte.remark(step.comment),
      'joined_by': step.joined_by or [],
      'steps': sqlte.with_steps(before + own[:-1]),
      'select': step.sql,
    }) %}
    {% do made.update(dict.fromkeys(own | map(attribute='name') | list, true)) %}
    {% if table != step.name %}
      {% do aliases.update({step.name: dict(step, sql='SELECT * FROM ' ~ table, hint='')}) %}
    {% endif %}
  {% endfor %}
  {% do p.update({'steps': aliases.values() | list + p.steps | rejectattr('name', 'in', made) | list}) %}
  {{ return(tables) }}
{% endmacro %}


{#- A WHERE that fails where one of the guards holds. `column` is any that is not constant. -#}
{% macro guarded(p, guards, column) %}
  {% set conditions = [] %}
  {% for guard in guards %}
    {% set failure = sqlte.fill(p.d.fail, [sqlte.string_literal(p.d, 'sqlte: ' ~ guard.message), column]) %}
    {% do conditions.append('CASE\n    WHEN ' ~ guard.condition ~ '\n    THEN ' ~ failure ~ '\n    ELSE 1\n  END = 1') %}
  {% endfor %}
  {{ return('\nWHERE ' ~ conditions | join('\n  AND ') if conditions else '') }}
{% endmacro %}
