package vault

// InKeyring reports whether loading a credential asks the system keyring, which may prompt.
func (v *Vault) InKeyring(key Key) bool {
	stored, _ := v.read()
	e, found := stored.find(key)
	return found && e.Credential == nil
}
