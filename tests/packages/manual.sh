#!/usr/bin/env bash
# manual.sh COMMAND PAGE: the manual page is sound roff, and says all that --help does.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
sluice=$1

command -v groff >/dev/null || skip 'There is no groff.'
groff -man -ww -Tascii -P-cbou "$2" >page 2>warnings
! grep . warnings || fail 'groff gave these warnings.'
page=$(tr -s ' \n' ' ' <page)

mapfile -t commands < <("$sluice" --complete sluice '' | sed 1d | cut -f 1)
((${#commands[@]} > 4)) || fail 'The commands were not listed.'
while read -r line; do
    [[ $page == *"$line"* ]] || fail "The page lacks: $line"
done < <(for command in '' "${commands[@]}"; do "$sluice" help ${command:+"$command"}; done |
    sed -E '/^(Options:|Common options|Commands \()/d; s/^(Usage|Exit status)://
            s/ \[OPTION...\]//; s/ +/ /g')
