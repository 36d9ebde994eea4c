# bash completion for sluice(1). The command itself knows what may come next.
# shellcheck shell=bash

_sluice() {
    local current=${COMP_WORDS[COMP_CWORD]} words=() places=() answer i
    # bash makes three words of --name=value.
    [[ $current != = ]] || current=
    for ((i = 0; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == = ]] || words+=("${COMP_WORDS[i]}") places+=("$i")
    done
    places+=("$COMP_CWORD")
    mapfile -t answer < <("${words[0]/#\~/$HOME}" --complete "${words[@]}" "$current" 2>/dev/null)

    COMPREPLY=()
    case ${answer[0]:-} in
    words)
        answer=("${answer[@]:1}")
        mapfile -t COMPREPLY < <(compgen -W "${answer[*]%%$'\t'*}" -- "$current")
        ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    program*)
        i=${places[${answer[0]#program }]}
        if declare -F _command_offset >/dev/null; then # from the package bash-completion
            _command_offset "$i"
        elif ((i == COMP_CWORD)) && [[ $current != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$current")
        else
            compopt -o default
        fi
        ;;
    esac
}

complete -F _sluice sluice
