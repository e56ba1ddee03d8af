name: Odile
description: Odile runs the ferry.
