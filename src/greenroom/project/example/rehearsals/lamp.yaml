# A playthrough that needs no model. Run it with: greenroom rehearse rehearsals/lamp.yaml
id: the lamp is lit on the third match
scenario: ../scenarios/lamp.yaml
user: Ann
char: Maren
turns:
  - say: What happened to you?
    answers: {"Has Ann picked up the oil can?": false}
    expect: {vars: {fear: 80}, state: {}}
  - say: I pick up the oil can.
    answers: {"Has Ann picked up the oil can?": true, "Has Ann gone up the stairs?": false}
    expect: {state: {oil: "YES"}}
  - say: I climb the stairs.
    answers: {"Has Ann gone up the stairs?": true, "Is Ann trying to light the lamp?": false}
    expect: {state: {oil: "YES", stairs: "YES"}}
  - say: I strike a match and try to light the lamp.
    answers: {"Is Ann trying to light the lamp?": true}
    rolls: [2]
    expect: {vars: {fear: 95}}
  - say: I try to light it again.
    answers: {"Is Ann trying to light the lamp?": true}
    rolls: [3]
    expect: {state: {oil: "YES", stairs: "YES", matches_spent: 2}}
  - say: I cup my hands round the last match and light the lamp.
    answers: {"Is Ann trying to light the lamp?": true}
    expect: {state: {oil: "YES", stairs: "YES", matches_spent: 2, lamp: lit}}
  - say: Why did you fall?
    sentiment: 0.5
    expect: {scenarios: ["The boat is safe. Maren offers soup, but will not tell a near stranger why she fell."]}
  - say: You can tell me. You have kept this light so well.
    sentiment: 0.7
    expect: {vars: {fear: 0}}
