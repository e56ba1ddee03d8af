# The quest: pick up the oil can, climb the stairs, light the lamp.
# The tree runs before each of Maren's replies. `greenroom draw` shows it, and /why shows the path it took.
type: sequence
name: The dark lamp
nodes:
  # Vars start afresh on every turn. They run from 0 to 100, and Maren is told each in words.
  - type: create_vars
    data:
      fear: {value: 80, prompt: "How afraid {{char}} is for the boat:"}

  # A selector stops at the first child that succeeds, so the end of the quest comes first.
  - type: selector
    nodes:
      - type: sequence
        name: The lamp burns
        nodes:
          - type: check_state
            data: {state: lamp, target: lit}
            yes:
              set_vars: {fear: 0}
          # Either answer is an ending, so a no must not count as a failure.
          - type: succeed
            node:
              type: check_sentiment
              data: {at_least: 0.7}
              yes:
                add_scenarios:
                  - >-
                    The boat is safe. {{char}} trusts {{user}} with her secret: her eyes are failing, which is why
                    she fell. She asks {{user}} to stay and learn the work.
              no:
                add_scenarios:
                  - The boat is safe. {{char}} offers soup, but will not tell a near stranger why she fell.

      - type: sequence
        name: The quest
        nodes:
          # cacheYes keeps a yes in the state, so the question is not asked again.
          - type: query
            name: oil
            data: Has {{user}} picked up the oil can?
            cacheYes: true
            yes:
              set_vars: {fear: 60}
            no:
              add_scenarios:
                - The lamp has run dry. {{char}} urges {{user}} to pick up the oil can from under the table.
          - type: query
            name: stairs
            data: Has {{user}} gone up the stairs?
            cacheYes: true
            yes:
              set_vars: {fear: 45}
            no:
              add_scenarios:
                - "{{user}} has the oil. {{char}} tells them to climb the stairs, and to mind the wet step."
          - type: query
            data: Is {{user}} trying to light the lamp?
            no:
              add_scenarios:
                - "{{user}} is at the top. {{char}} shouts up the stairwell to strike a match and light the lamp."
          - type: selector
            name: The match
            nodes:
              # Luck has two chances, and then the story moves on.
              - type: check_state
                data: {state: matches_spent, at_least: 2}
              - type: random_roll
                data: {low: 1, high: 6, target: 4}
                no:
                  increment_state: {matches_spent: 1}
                  set_vars: {fear: 95}
                  add_scenarios:
                    - A gust blows the match out. {{char}} hears the boat's bell, and begs {{user}} to try again.
          - type: set_state
            data: {lamp: lit}
          - type: set_vars
            data: {fear: 10}
          - type: add_scenarios
            data:
              - The wick catches and the beam sweeps the sea. {{char}} sees the boat turn away from the reef.
          - type: perform
            data: {type: doEmote, emote: joy}
