import duckdb
import pytest

from tests.support import checkout, pages


@pytest.mark.dbt
def test_the_daily_job_runs_as_its_page_tells(tmp_path, monkeypatch):
    """Each of its builds also tests that the served values equal a rebuild."""
    checkout.as_repository(tmp_path)
    monkeypatch.chdir(tmp_path / "examples/daily")
    page = (checkout.ROOT / "docs/daily.md").read_text("utf-8")
    assert (checkout.ROOT / "examples/daily/models/order_sums.sql").read_text().partition("\n")[2] in page
    pages.run(checkout.ROOT / "docs/daily.md")
    assert "shrunk or left the input (2024-03-22)" in (tmp_path / "examples/daily/logs/dbt.log").read_text()
    with duckdb.connect("daily.duckdb") as connection:
        assert connection.sql("SELECT COUNT(*), COUNT(DISTINCT id), MIN(id) FROM order_features").fetchall() == [
            (25 * 200, 25 * 200, 0)
        ]
        [(labels,)] = connection.sql("SELECT COUNT(returned) FROM orders").fetchall()
        assert connection.sql("SELECT SUM(sqlte_n) FROM order_sums").fetchall() == [(2 * labels,)]
