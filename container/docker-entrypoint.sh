#!/bin/sh
# Runs the container's command. Flags or a config file alone stand for the server, which is never
# left to run as root unless SKIP_DROP_PRIVS is set.
set -eu

case ${1:-} in
    '' | -* | *.conf) set -- redis-server "$@" ;;
esac
case ${1##*/} in
    redis-server | cinnabar) ;;
    *) exec "$@" ;;
esac

# Data is for the server's user alone, unless whoever started the container chose a mask.
[ "$(umask)" != 0022 ] || umask 0077

if [ "$(id -u)" != 0 ] || [ -n "${SKIP_DROP_PRIVS:-}" ]; then
    exec "$@"
fi

# A directory with anything else in it may be someone's home or checkout, mounted by mistake.
holds_only_data() {
    [ -z "$(find . -mindepth 1 -maxdepth 1 ! -name '*.rdb' ! -name appendonlydir \
        ! -name '.*.lock' ! -name 'temp-*' ! -name '*.conf' ! -name '*.acl' ! -name lost+found)" ]
}

if [ -z "${SKIP_FIX_PERMS:-}" ]; then
    if holds_only_data; then
        find . -name lost+found -prune -o ! -name '*.conf' ! -name '*.acl' ! -user redis \
            -exec chown -h redis:redis {} + || echo "Cannot give $PWD to the user redis" >&2
    elif [ "$(stat -c %u .)" != "$(id -u redis)" ]; then
        echo "$PWD holds more than the server's data, so its owner is left as it is" >&2
    fi
fi

# Without the right to change users, as under --cap-drop ALL, there is no privilege to drop.
if ! su -s /bin/sh -c : redis 2>/dev/null; then
    echo "Cannot become the user redis, so the server runs as root" >&2
    exec "$@"
fi
# BusyBox's su does not fork, so the server stays process 1.
# shellcheck disable=SC2016
exec su -s /bin/sh -c 'exec "$0" "$@"' -- redis "$@"
