# An agent's hook inside a container. It leaves its event in the spool, $1, and finds any reply in $2.
exec 2>/dev/null
draft=$(mktemp "$1/$$.XXXXXX") || exit 0
trap 'rm -f "$draft" "$draft.ask"' EXIT
trap 'exit 0' HUP INT TERM
cat >"$draft"

# In tenths of a second. A request waits for a person, and a new session for its brief.
if grep -q '"PermissionRequest"' "$draft"; then
  patience=6048000
elif grep -q '"SessionStart"' "$draft"; then
  patience=20
else
  mv "$draft" "$draft.tell"
  exit 0
fi

mv "$draft" "$draft.ask"
reply=$2/${draft##*/}.ask
while [ ! -e "$reply" ] && [ "$patience" -gt 0 ]; do
  sleep 0.1
  patience=$((patience - 1))
done
cat "$reply"
exit 0
