SELECT f.*, o.returned
FROM {{ ref('order_features') }} AS f
JOIN {{ ref('orders') }} AS o ON o.id = f.id
WHERE o.returned IS NOT NULL
