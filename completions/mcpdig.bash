# bash completion for mcpdig. Nothing on the line is evaluated.

_mcpdig() {
    local kind line
    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r line; do COMPREPLY+=("$line"); done
    } < <(MCPDIG_LINE=${COMP_LINE:0:COMP_POINT} "${1/#\~/$HOME}" __completeLine "$2" "${COMP_TYPE-}" "${COLUMNS-}" 2>/dev/null)

    # bash 3 has no compopt, and nosort came with 4.4.
    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    partial) compopt -o nospace; compopt -o nosort ;;
    whole) compopt -o nosort ;;
    esac 2>/dev/null
    return 0
}

if type compopt &>/dev/null; then
    complete -F _mcpdig mcpdig
else
    complete -o default -o nospace -F _mcpdig mcpdig
fi
