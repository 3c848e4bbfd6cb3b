# fish completion for mcpdig. Nothing on the line is evaluated.

function __mcpdig_complete
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    command -q $program; or return
    set -lx MCPDIG_LINE (commandline -cp | string collect)
    set -l lines (command $program __completeLine 2>/dev/null)

    switch "$lines[1]"
        case files folders
            # What fish offers for a command that it does not know.
            complete -C "__mcpdig_files "(commandline -ct | string collect)
        case partial whole
            string join \n -- $lines[2..-1]
    end
end

complete -c mcpdig -e
complete -c mcpdig -f -k -a '(__mcpdig_complete)'
