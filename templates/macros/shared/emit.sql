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
{% macro whole_statement(p, select) %}
  {% set tables = sqlte.tables(p, select) if p.staged else none %}
  {% set form = (p.d.insert if p.append else p.d.create) if p.into else '{steps}\n{select}' %}
  {% set lines = [] %}
  {% for line in p.about %}
    {% do lines.append('-- ' ~ sqlte.remark(line)) %}
  {% endfor %}
  {% do lines.append(sqlte.in_form(p.d, form, p.into, sqlte.with_steps(p.steps), select)) %}
  {% set sql = lines | join('\n') %}
  {% if p.d.max_bytes and sqlte.byte_length(sql) > p.d.max_bytes %}
    {% do sqlte.refuse_size(p.d) %}
  {% endif %}
  {{ return({'tables': tables, 'statement': sql} if p.staged else sql) }}
{% endmacro %}


{#- One of the dialect's statements, such as `create`, around a WITH, which may be empty, and its SELECT. -#}
{% macro in_form(d, form, table, steps, select) %}
  {% set steps = steps or (d.no_steps if '{steps},' in form else '') %}
  {{ return(sqlte.fill(form if steps else form.replace('{steps}\n', ''), {'table': table, 'steps': steps, 'select': select})) }}
{% endmacro %}


{#- For a final SELECT that reads these steps. -#}
{% macro check_scans(p, reads) %}
  {% do p.update({'reads': reads}) %}
  {% if p.d.max_scans and not p.staged and sqlte.scans(p, reads) > p.d.max_scans %}
    {% do sqlte.refuse_size(p.d) %}
  {% endif %}
  {{ return('') }}
{% endmacro %}


{% macro refuse_size(d) %}
  {% do sqlte.refuse('the query is too large for ' ~ d.name ~ ', where ' ~ d.limit_note
    ~ '; write it in stages, or split the features over several queries') %}
{% endmacro %}


{#- Take out of the steps those that are worth a table, and leave what the final SELECT needs. Returns, in order,
    {name, comment, joined_by, steps, select, reopened}; `reopened` says that a statement may mention the table twice. -#}
{% macro tables(p, select) %}
  {% set chosen, tables, reopened = sqlte.table_steps(p), [], {} %}
  {% for step in chosen.values() %}
    {% set own = sqlte.steps_before(p, step, chosen, reopened) %}
    {% do tables.append({
      'step': step.name,
      'name': sqlte.fill(p.staged, [step.name]),
      'comment': sqlte.remark(step.comment),
      'joined_by': step.joined_by or [],
      'steps': sqlte.with_steps(own),
      'select': '  ' ~ step.sql if step.sql.startswith('SELECT\n    ') else step.sql,
    }) %}
  {% endfor %}
  {#- A SELECT that has not told what it reads may read any step, and twice. -#}
  {% set reads = p.reads if 'reads' in p else (p.steps | map(attribute='name') | list) * 2 %}
  {% do p.update({'steps': sqlte.steps_before(p, {'sql': select, 'reads': reads}, chosen, reopened)}) %}
  {% for table in tables %}
    {% do table.update({'reopened': table.step in reopened}) %}
  {% endfor %}
  {{ return(tables) }}
{% endmacro %}


{#- By name: the lookups, what the final SELECT reads, and any step that is read twice. With `p.repeat_rows`, the steps that only
    pick the input's columns are repeated instead. -#}
{% macro table_steps(p) %}
  {% set mentions, chosen = sqlte.mentions(p.steps, []), {} %}
  {% set repeated = [p.prefix ~ '_inputs', p.prefix ~ '_rows'] if p.get('repeat_rows') else [] %}
  {% for step in p.steps if step.name not in repeated %}
    {% if step.joined_by is not none or mentions.get(step.name, 0) > 1 or step.name in p.get('reads', []) %}
      {% do chosen.update({step.name: step}) %}
    {% endif %}
  {% endfor %}
  {{ return(chosen) }}
{% endmacro %}


{% macro mentions(steps, reads) %}
  {% set counts = {} %}
  {% for name in steps | map(attribute='reads') | sum(start=reads) %}
    {% do counts.update({name: counts.get(name, 0) + 1}) %}
  {% endfor %}
  {{ return(counts) }}
{% endmacro %}


{#- The WITH of a SELECT, {sql, reads}, where some steps are tables. One whose table has another name stands for it.
    Guards and relations come as text, so a step that only they read is found by its name. -#}
{% macro steps_before(p, select, tables, reopened) %}
  {% set text = (sqlte.steps_for(p, select.reads, tables) + [select]) | map(attribute='sql') | join %}
  {% set words = dict.fromkeys(modules.re.findall('\\w+', text), true) %}
  {% set unlisted = p.steps | map(attribute='name') | reject('in', tables) | select('in', words) | list %}
  {% set own, aliases = sqlte.steps_for(p, select.reads + unlisted, tables), [] %}
  {% for name, count in sqlte.mentions(own, select.reads).items() if name in tables %}
    {% set table = sqlte.fill(p.staged, [name]) %}
    {% if table != name %}
      {% do aliases.append(dict(tables[name], sql='SELECT * FROM ' ~ table, hint='')) %}
    {% endif %}
    {% if count > 1 %}
      {% do reopened.update({name: true}) %}
    {% endif %}
  {% endfor %}
  {{ return(aliases + own) }}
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
