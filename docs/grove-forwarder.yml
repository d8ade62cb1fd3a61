# Forwards new comments to Grove. Copy it to .github/workflows/ or .gitea/workflows/.
# It needs a runner on Grove's machine with bash, curl and jq, and the secret GROVE_FORWARDER_TOKEN,
# which `grove tickets forwarder-token` prints.
name: Grove
on:
  issue_comment:
    types: [created]
permissions:
  issues: write
  pull-requests: write
jobs:
  forward:
    # Keep this in step with issueops.trigger.
    if: contains(github.event.comment.body, '@grove')
    runs-on: self-hosted
    timeout-minutes: 30
    steps:
      - name: Forward the comment
        shell: bash
        env:
          PROVIDER: github # or gitea
          GROVE_URL: http://127.0.0.1:7421
          GROVE_FORWARDER_TOKEN: ${{ secrets.GROVE_FORWARDER_TOKEN }}
          TRACKER_API: ${{ github.api_url }}
          TRACKER_TOKEN: ${{ github.token }}
        # The comment is read from the event's file, so its text never passes through the shell.
        run: |
          set -euo pipefail
          post() {
            curl --silent --show-error --fail-with-body --retry 5 --retry-connrefused \
              --header @<(echo "Authorization: Bearer $1") --header 'Content-Type: application/json' \
              --data-binary @- --output "$answer" "$2"
          }
          answer=$(mktemp)
          trap 'rm -f "$answer"' EXIT
          jq --arg provider "$PROVIDER" '{
            provider: $provider,
            owner: .repository.owner.login,
            repo: .repository.name,
            issue_number: .issue.number,
            comment_id: (.comment.id | tostring),
            comment_body: .comment.body,
            actor: .comment.user.login,
            actor_is_bot: (.comment.user.type == "Bot")
          }' "$GITHUB_EVENT_PATH" | post "$GROVE_FORWARDER_TOKEN" "$GROVE_URL/issue-ops/events" || {
            jq --raw-output '.detail.error' "$answer" >&2
            exit 1
          }
          jq --compact-output . "$answer"
          case $(jq --raw-output .action "$answer") in
            ignored) exit 0 ;;
            refused) reaction=confused ;;
            *) reaction=rocket ;;
          esac
          comment=$(jq --raw-output '"\(.repository.full_name)/issues/comments/\(.comment.id)"' "$GITHUB_EVENT_PATH")
          echo "{\"content\": \"$reaction\"}" | post "$TRACKER_TOKEN" "$TRACKER_API/repos/$comment/reactions"
