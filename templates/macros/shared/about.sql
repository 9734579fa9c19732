{#- The comment that a query opens with. -#}

{% macro describe(p, headline) %}
  {% do p.about.append('sqlte: ' ~ headline) %}
  {% for f in p.features %}
    {% do p.about.append('  ' ~ sqlte.described(p, f)) %}
  {% endfor %}
  {% for method in p.features | map(attribute='method') | unique %}
    {% do p.about.append(sqlte[method ~ '_about']()) %}
  {% endfor %}
  {% do p.about.extend(p.rule.notes + sqlte.about_time(p)) %}
  {% if p.d.key != '{0}' %}
    {% do p.about.append('A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.') %}
  {% endif %}
  {{ return('') }}
{% endmacro %}


{% macro about_time(p) %}
  {% if p.holdout != 'time' %}
    {{ return([]) }}
  {% endif %}
  {% set known = 'the later of ' ~ p.names.time ~ ' and ' ~ p.names.known_at if 'known_at' in p.names else p.names.time %}
  {% set notes = ['A label is known at ' ~ known ~ (', plus ' ~ p.delay.text if p.delay and p.delay.amount else '') ~ ', and never if that is NULL.'] %}
  {% if p.features | selectattr('window') | list %}
    {% do notes.append('A window holds the labels known from its start up to, but not at, its end. Its prior has the same window.') %}
  {% endif %}
  {% if p.features | selectattr('half_life') | list %}
    {% do notes.append('A half-life halves the weight of a label from when it is known, and drops it after 64 to 128 halvings. The prior does not decay.') %}
  {% endif %}
  {{ return(notes) }}
{% endmacro %}


{% macro described(p, f) %}
  {% set method = sqlte.methods()[f.method] %}
  {% set parents = f.levels[-2] if f.levels | length > 1 else [] %}
  {% set own = f.levels[-1][:f.levels[-1] | length - parents | length] %}
  {% set subject = p.names.target if method.reads_target else 'training rows' %}
  {% if method.reads_target and p.labels %}
    {% set subject = 'each class of ' ~ subject if p.classes else subject ~ ' = ' ~ sqlte.label_text(p.labels[0]) %}
  {% endif %}
  {% set parts = [f.name ~ ': ' ~ method.title ~ ' of ' ~ subject ~ ' by ' ~ own | map(attribute='name') | join(' and ')] %}
  {% if parents %}
    {% do parts.append('shrunk towards ' ~ parents | map(attribute='name') | join(' then ')) %}
  {% endif %}
  {% if f.smoothing is not none %}
    {% do parts.append('smoothing ' ~ (f.smoothing if f.smoothing is string else sqlte.number_text(f.smoothing))) %}
  {% endif %}
  {% if f.window or f.half_life %}
    {% do parts.append('over the last ' ~ f.window.text if f.window else 'with a half-life of ' ~ f.half_life.text) %}
  {% endif %}
  {{ return(parts | join(', ')) }}
{% endmacro %}


{% macro label_text(label) %}
  {{ return(label if label is string else sqlte.as_written(label)) }}
{% endmacro %}


{% macro categories_of(lookup) %}
  {{ return('each category' if lookup.columns else 'all rows') }}
{% endmacro %}
