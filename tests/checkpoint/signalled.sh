#!/usr/bin/env bash
# signalled.sh SIGNAL FOLDER COMMAND...
# The command gets the signal before its work begins, since it finds the folder locked until then.
set -u
signal=$1 lock=$2/.sluice-lock
mkdir -p "$2"
shift 2

# The lock is a FIFO here, as opening that for reading returns once the command tries it.
mkfifo "$lock"
exec {writer}<>"$lock"
exec {holder}<"$lock" {writer}>&-
flock "$holder"
"$@" {holder}<&- &
timeout 60 head --bytes=0 "$lock"
kill -s "$signal" $!
exec {holder}<&-
wait $!
