#!/usr/bin/env bash
# Installs the database servers that tests/support/servers.py starts: Debian's packages, and conda-forge's into .engines/.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || packages+=(postgresql)
[ -x /usr/sbin/mariadbd ] || packages+=(mariadb-server-core mariadb-client-core)
command -v java >/dev/null || packages+=(default-jre-headless)
if [ ${#packages[@]} -gt 0 ]; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi

for server in mysql-server=9.6 trino-server=434 libduckdb dotnet-runtime; do
  prefix=.engines/${server%%[-=]*}
  [ -e "$prefix/installed" ] && continue
  command -v micromamba >/dev/null || { echo "Installing $server needs micromamba on the PATH." >&2; exit 1; }
  micromamba create -q -y -p "$PWD/$prefix" -c conda-forge "$server"
  touch "$prefix/installed"
done

# The other dbt engines that tests/dbt/test_versions.py builds the package on, each in an environment of its own.
engines=$(cd .engines && pwd -P)
dbt_engine() {
  local prefix=$engines/$1
  shift
  [ -e "$prefix/installed" ] && return
  .venv/bin/uv venv -q --clear --python .venv/bin/python "$prefix"
  .venv/bin/uv pip install -q --python "$prefix/bin/python" "$@"
  touch "$prefix/installed"
}
dbt_engine dbt-fusion --only-binary :all: dbt==2.0.0rc196
dbt_engine dbt-1.12 --only-binary dbt-core-experimental-parser 'dbt-core>=1.12,<1.13' dbt-duckdb

# Microsoft's T-SQL parser, for tests/test_tsql.py. Its only release for Python is inside this wheel.
parser=.engines/dotnet/Microsoft.SqlServer.TransactSql.ScriptDom.dll
if [ ! -e "$parser" ]; then
  .venv/bin/uv pip install -q --python .venv/bin/python --no-deps --target .engines/mssql-cli mssql-cli==1.0.0
  mv ".engines/mssql-cli/mssqlcli/mssqltoolsservice/bin/${parser##*/}" "$parser"
  rm -r .engines/mssql-cli
fi
