# fish completion for sluice(1). The command itself knows what may come next.

function __sluice_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l current (commandline --cut-at-cursor --current-token)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program --complete $words "$current" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]*=' "$current")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$current")

    switch "$answer[1]"
        case words
            string join \n -- "$option"$answer[2..-1]
        case files
            string join \n -- "$option"(__fish_complete_path "$value")
        case folders
            string join \n -- "$option"(__fish_complete_directories "$value")
        case 'program *'
            set -l first (math (string replace 'program ' '' $answer[1]) + 1)
            complete --do-complete (string join ' ' -- (string escape -- $words[$first..-1]) "$current")
    end
end

complete --command sluice --no-files --arguments '(__sluice_complete)'
