say: A crossing?
expect: {mentions: [aye]}
