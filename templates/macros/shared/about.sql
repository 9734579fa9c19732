{#- The comment that a query opens with. -#}

{% macro describe(p, headline) %}
  {% do p.about.append('sqlte: ' ~ headline) %}
  {% for f in p.features %}
    {% do p.about.append('  ' ~ sqlte.described(p, f)) %}
  {% endfor %}
  {{ return('') }}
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
