# GitHub does not know Deployment 7.
replies:
  http:
    GET https://api.github.com/repos/acme/shop/deployments/7: {status: 404, body: {message: Not Found}}
    GET https://api.github.com/repos/acme/shop/deployments/7/statuses?*: {status: 404, body: {message: Not Found}}
