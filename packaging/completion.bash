# shellcheck shell=bash
_ktrace_offer() {
    local kind=$1 word=$2 how
    case $kind in
    text) return ;;
    file) how=(-f) ;;
    folder) how=(-d) ;;
    program) how=(-c) ;;
    *) how=(-W "$kind") ;;
    esac
    [[ ${how[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "$word")
}

_ktrace() {
    local word=${COMP_WORDS[COMP_CWORD]} commands flags='' operands=text wanted='' each i
    local -A values=()
    COMPREPLY=()
    _ktrace_describe "${COMP_WORDS[1]}"
    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
        _ktrace_offer "$commands --help --version" "$word"
        return
    fi

    # bash splits --flag=value into three words.
    [[ $word == = ]] && word=
    for ((i = 2; i < COMP_CWORD; i++)); do
        each=${COMP_WORDS[i]}
        if [[ $each == = ]]; then
            wanted=${wanted:-0 1}
        elif [[ $wanted ]]; then
            wanted=
        elif [[ $each == -- ]]; then
            flags=
        elif [[ $each == -* && $flags ]]; then
            wanted=${values[$each]-}
        elif [[ $operands == program ]]; then
            # The rest is the program's own command line.
            if declare -F _command_offset >/dev/null; then
                _command_offset "$i"
            else
                _ktrace_offer file "$word"
            fi
            return
        fi
    done
    if [[ ! $wanted && $flags && $word == -* ]]; then
        wanted=$flags
    fi
    _ktrace_offer "${wanted:-$operands}" "$word"
}

complete -F _ktrace ktrace
