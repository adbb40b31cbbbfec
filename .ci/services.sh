# A throwaway PostgreSQL and Redis on free loopback ports. start_services sets postgres_url and redis_url.

postgres_bin() {
    find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# PostgreSQL does not run as root.
run_postgres() {
    local user=()
    ((EUID != 0)) || user=(runuser -u postgres --)
    (cd "$scratch" && "${user[@]}" "$(postgres_bin)/$1" -D "$scratch/postgres" "${@:2}")
}

start_services() {
    local port
    scratch=$(mktemp -d /tmp/citewell-ci.XXXXXX)
    ((EUID != 0)) || chown postgres "$scratch"

    port=$(free_port)
    run_postgres initdb -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
    run_postgres pg_ctl start -s -w -l "$scratch/postgres.log" \
        -o "-h 127.0.0.1 -p $port -k $scratch -c fsync=off -c max_connections=300"
    postgres_url=postgres://postgres@127.0.0.1:$port/postgres

    port=$(free_port)
    redis-server --bind 127.0.0.1 --port "$port" --dir "$scratch" --save '' >"$scratch/redis.log" &
    redis_pid=$!
    redis_url=redis://127.0.0.1:$port
    for _ in {1..100}; do
        redis-cli -p "$port" ping &>/dev/null && return
        sleep 0.1
    done
    cat "$scratch/redis.log" >&2
    return 1
}

stop_services() {
    [[ ${scratch:-} ]] || return 0
    if [[ ${redis_pid:-} ]]; then
        kill "$redis_pid" && wait "$redis_pid" || true
    fi
    if [[ -f $scratch/postgres/postmaster.pid ]]; then
        run_postgres pg_ctl stop -s -w -m fast || true
    fi
    rm -rf "$scratch"
    scratch= redis_pid=
}
