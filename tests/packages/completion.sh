#!/usr/bin/env bash
# completion.sh tables|bash|zsh|fish COMMAND
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
PATH=$(dirname "$2"):$work/bin:$PATH
scripts=$source_folder/apps/cli/completion

offered() { sluice --complete sluice "$@" | sed 1d | cut -f 1 | sort; }
same() { [[ $1 && $1 == "$2" ]] || fail "For $3, completion offers '$1', and not '$2'."; }

# For every command: the options that its help lists, and the values that its parser asks for.
check_tables() {
    local first second option choices lists=0
    while read -r first second _; do
        local words=("$first")
        [[ $second != [a-z]* ]] || words+=("$second")
        expect "$first" offered ''
        expect "${words[-1]}" offered "${words[@]:0:${#words[@]}-1}" ''
        same "$(offered "${words[@]}" -)" "$(sluice help "${words[@]}" |
            grep -Eo '^  (-[a-z](, --[a-z-]+)?|--[a-z-]+)' | tr -s ', ' '\n' | grep . | sort)" "${words[*]}"
        [[ $first != run ]] || continue
        while read -r option; do
            local needs=(-n 1)
            [[ $first == bench ]] || needs=(absent)
            choices=$(sluice "${words[@]}" "${needs[@]}" "$option" '?' 2>&1 |
                sed -n 's/.*not available: choose //p' | sed -E 's/;.*//; s/, | or /\n/g' | sort) || true
            [[ $choices ]] || continue
            same "$(offered "${words[@]}" "$option" '')" "$choices" "${words[*]} $option"
            lists=$((lists + 1))
        done < <(comm -23 <(offered "${words[@]}" -) <(offered -))
    done < <(sluice --help | sed -n '/^Commands/,/^$/s/^  //p' | cut -c 1-23)
    ((lists >= 7)) || fail "Only $lists lists of values were compared."
}

lines='sol|solve
help mul|help multiply
--threads 2 bench ch|--threads 2 bench cholesky
solve --prec|solve --precision
solve --method ch|solve --method cholesky
solve --precision=m|solve --precision=mixed
solve matr|solve matrix.npy
solve A B matr|solve A B matr
solve -o matr|solve -o matrix.npy
solve --trace=matr|solve --trace=matrix.npy
info --scratch fol|info --scratch folder/
info --meth|info --meth
run --tile=8 -- unusual-p|run --tile=8 -- unusual-program
run unusual-program --method matr|run unusual-program --method matrix.npy'

type_lines() {
    local line
    while IFS='|' read -r line _; do
        until rm ready 2>/dev/null; do sleep 0.01; done
        printf 'sluice %s\t\030\r' "$line"
    done <<<"$lines"
    until rm ready 2>/dev/null; do sleep 0.01; done
    echo exit
}

# check_lines SHELL: in that shell, on a terminal, a tab turns each left side into its right side.
check_lines() {
    mkdir bin folder
    touch matrix.npy folded.npy
    install /dev/null bin/unusual-program
    type_lines | script --quiet --command "$1" /dev/null >terminal
    diff <(sed 's/^sluice //; s/ *$//' completed) <(cut -d '|' -f 2 <<<"$lines")
}

# In each shell, Ctrl-X saves and clears the line, and a prompt makes the file `ready`.
check_bash() {
    cat >rc <<END
. '$scripts/sluice.bash'
bind -x '"\C-x": echo "\$READLINE_LINE" >>completed; READLINE_LINE='
HISTFILE= PROMPT_COMMAND=': >ready'
END
    INPUTRC=/dev/null check_lines 'bash --rcfile rc'
}

check_zsh() {
    cat >.zshrc <<END
fpath=('$scripts' \$fpath)
autoload compinit && compinit -u
save() { print -r -- \$BUFFER >>completed; BUFFER= }
zle -N save && bindkey -e && bindkey '^X' save
precmd() { : >ready }
END
    ZDOTDIR=$work check_lines 'zsh -d'
}

check_fish() {
    cat >rc <<END
source '$scripts/sluice.fish'
function announce --on-event fish_prompt; touch ready; end
bind \cx 'commandline >>completed; commandline true'
END
    HOME=$work check_lines 'fish --no-config --init-command "source rc"'
}

[[ $1 == tables ]] || { command -v "$1" && command -v script; } >/dev/null || skip "There is no $1."
TERM=xterm "check_$1"
