// Each script hands the words so far to `purser --complete`, so none goes stale when Purser is updated.
// With no candidates, the shell completes a file's name.

export const SCRIPTS: Record<string, string> = {
  bash: `_purser() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    [[ -z $candidate ]] || COMPREPLY+=("\${candidate%%$'\\t'*}")
  done < <(purser --complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _purser purser`,

  zsh: `#compdef purser
_purser() {
  local -a candidates
  candidates=(\${(f)"$(purser --complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  candidates=(\${candidates/$'\\t'/:})
  (( $#candidates )) && _describe purser candidates || _files
}
if [[ $funcstack[1] == _purser ]]; then _purser; else compdef _purser purser; fi`,

  fish: `function __purser_candidates
  set -l current (commandline -ct)
  purser --complete (commandline -opc)[2..] "$current" 2>/dev/null | string match -r '.+'
  or __fish_complete_path "$current"
end
complete -c purser -f -a '(__purser_candidates)'`,

  powershell: `Register-ArgumentCompleter -Native -CommandName purser -ScriptBlock {
  param($current, $line, $cursor)
  $words = @($line.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
  # PowerShell drops an empty argument.
  purser --complete @words $(if ($current) { $current } else { ' ' }) 2>$null | Where-Object { $_ } | ForEach-Object {
    $text, $about = $_ -split "\`t"
    [System.Management.Automation.CompletionResult]::new($text, $text, 'ParameterValue', "$about ")
  }
}`,
};
