# shellcheck shell=bash
# All this would take over ten minutes, which is past the limit for an action.
start=$(date +%s)
sleep 2m 0.5
expect 0 '' test $(($(date +%s) - start)) -ge 120
deadline=$((SECONDS + 200))
while ((SECONDS < deadline)); do sleep 50; done
expect 124 '' timeout -k 5 200 bash -c 'until false; do sleep 30; done'
expect 0 '' timeout 500 sleep 150
expect 1 '*invalid time interval*' sleep soon
bash -c 'sleep 150' </dev/null

# A watchdog does not get ahead of the script, and a process in the background gets a moment to start.
(command sleep 1000 && kill $$) &
(read -r -t 1 <> <(:) || : >/started) &
sleep 30
expect 0 '' test -e /started

# A sleep in the background follows the skipped time.
(command sleep 8 && : >/slept) &
for _ in $(seq 30); do [[ -e /slept ]] || sleep 1; done
expect 0 '' test -e /slept
