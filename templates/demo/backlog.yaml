tasks:
  - { id: PAY-1, role: backend, review_domains: [security], title: Rate-limit payment attempts }
  - { id: PAY-2, role: backend, review_domains: [ops], title: Move receipts to the new queue }
  - { id: PAY-3, role: frontend, review_domains: [legal], title: Show the refund terms at checkout }
  - { id: PAY-4, role: backend, review_domains: [ops, security], title: Store card tokens encrypted }
  - { id: PAY-5, role: backend, review_domains: [security], title: Rotate the gateway key in production }
  - { id: PAY-6, role: frontend, dependencies: [PAY-2], title: Link to the receipt from the order page }
  - { id: PAY-7, role: frontend, title: Keep the basket after a failed payment }
