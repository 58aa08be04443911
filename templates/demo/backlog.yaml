tasks:
  - { id: PAY, role: backend, title: Take cards safely }
  - { id: SHOP, role: frontend, title: Make checkout shorter }

  # The story.
  - id: PAY-1
    parent_id: PAY
    role: backend
    review_domains: [security]
    title: Store card tokens encrypted
    acceptance_checks: [No token or key reaches a log]
  - { id: PAY-2, parent_id: PAY, role: backend, title: Rate-limit payment attempts }
  - { id: SHOP-1, parent_id: SHOP, role: frontend, title: Keep the basket after a failed payment }
  - { id: PAY-3, parent_id: PAY, role: backend, priority: 0, dependencies: [PAY-1, PAY-2, SHOP-1], title: Rotate the gateway key }

  # What the team goes on with, so that there is something to watch.
  - { id: PAY-4, parent_id: PAY, role: backend, dependencies: [PAY-2], title: Move receipts to the new queue }
  - { id: PAY-5, parent_id: PAY, role: backend, dependencies: [PAY-1], review_domains: [security], title: Save a card for next time }
  - { id: PAY-6, parent_id: PAY, role: backend, dependencies: [PAY-1, PAY-4], title: Retry a declined renewal }
  - { id: PAY-7, parent_id: PAY, role: backend, dependencies: [PAY-5], title: Refund part of an order }
  - { id: PAY-8, parent_id: PAY, role: backend, dependencies: [PAY-6], title: Warn before a card expires }
  - { id: PAY-9, parent_id: PAY, role: backend, dependencies: [PAY-7], review_domains: [security], title: Sign the gateway's callbacks }
  - { id: PAY-10, parent_id: PAY, role: backend, dependencies: [PAY-8], title: Reconcile payouts each night }
  - { id: PAY-11, parent_id: PAY, role: backend, dependencies: [PAY-3], title: Retire the old gateway key }
  - { id: SHOP-2, parent_id: SHOP, role: frontend, dependencies: [SHOP-1], title: Show the refund terms at checkout }
  - { id: SHOP-3, parent_id: SHOP, role: frontend, dependencies: [SHOP-1, PAY-1], title: Fill in the address from the postcode }
  - { id: SHOP-4, parent_id: SHOP, role: frontend, dependencies: [SHOP-2, PAY-4], title: Link to the receipt from the order page }
  - { id: SHOP-5, parent_id: SHOP, role: frontend, dependencies: [SHOP-3, PAY-5], title: Pay with a saved card in one step }
  - { id: SHOP-6, parent_id: SHOP, role: frontend, dependencies: [SHOP-4], title: Say why a card was declined }
  - { id: SHOP-7, parent_id: SHOP, role: frontend, dependencies: [SHOP-5, PAY-7], title: Ask for a refund from the order page }
  - { id: SHOP-8, parent_id: SHOP, role: frontend, dependencies: [SHOP-6], title: Check out as a guest }
