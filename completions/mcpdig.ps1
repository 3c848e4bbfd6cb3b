# PowerShell completion for mcpdig. Nothing on the line is evaluated.

Register-ArgumentCompleter -Native -CommandName mcpdig, mcpdig.exe -ScriptBlock {
    param($typed, $command, $cursor)

    $elements = @($command.CommandElements | Where-Object { $_.Extent.StartOffset -lt $cursor })
    $words = @($elements | ForEach-Object {
        if ($_ -is [Management.Automation.Language.VariableExpressionAst]) { $ExecutionContext.InvokeCommand.ExpandString($_.Extent.Text) }
        elseif ($_.Value -is [string]) { $_.Value }
        else { $_.Extent.Text }
    })
    if ($elements[-1].Extent.EndOffset -lt $cursor) { $words += '' }

    # The line goes to mcpdig quoted as for a POSIX shell.
    $env:MCPDIG_LINE = ($words | ForEach-Object { "'" + $_.Replace("'", "'\''") + "'" }) -join ' '
    try { $kind, $lines = & $words[0] __completeLine 2>$null } finally { $env:MCPDIG_LINE = $null }

    if ($kind -in 'files', 'folders') { return }
    if (-not $lines) { return '' } # with no answer at all, PowerShell would offer files
    foreach ($line in $lines) {
        $value, $description = $line.Split("`t")
        if (-not $description) { $description = $value }
        $text = $value -replace '^@|[^\w\p{Cs}./\\:=@+\[\]-]', '`$&'
        [Management.Automation.CompletionResult]::new($text, $value, 'ParameterValue', $description)
    }
}
